// A foreign format is a parser, an encoder or both, in one file, and a row in table.cpp.
#pragma once

#include <memory>

#include "format/foreign/array.hpp"
#include "format/foreign/encoder.hpp"
#include "format/foreign/frame_builder.hpp"
#include "format/foreign/input.hpp"

namespace streak::foreign {

enum class CountType : uint8_t { u8, u16, u32, u64, u16be, u32be, varint };

// What some files do not say of themselves.
struct Settings {
  size_t width = 1;
  CountType count_type = CountType::u8;
  bool value_first = false;
  uint64_t count_bias = 0;
  Shape shape;  // Empty if none was given.
  bool csv_by_rows = false;
  bool any_order = false;     // Masks may be left as they are stored, and their arrays say how that is.
  std::string id_if_unnamed;  // For writing a mask that has none.
};

class Parser {
 public:
  virtual ~Parser() = default;

  // Adds a bounded amount of work to `out`: a record, a row, a part of a chunk. False at the end.
  virtual bool parse_more(FrameBuilder& out) = 0;

  // These two are known from the start.
  size_t width = 1;
  std::vector<Array> arrays;  // None if the format has no shapes.

  std::vector<std::string> warnings;
};

struct Format {
  std::string_view name;
  std::string_view suffixes;     // With spaces between them. The first is for new files.
  bool holds_masks = false;      // Any number of them, each with its own id and shape.
  bool has_late_header = false;  // Its encoder needs an output whose start can be written again.
  // From a file's first bytes: whether it is surely of this format; and whether it may be, which counts for less than a
  // suffix. Either can be null.
  bool (*has_signature)(ByteView start) = nullptr;
  bool (*resembles)(ByteView start) = nullptr;
  std::unique_ptr<Parser> (*parse)(Input& in, const Settings& settings) = nullptr;
  // Null if it is only read. `arrays` are those of the source.
  std::unique_ptr<Encoder> (*encode)(Output& out, const Settings& settings, std::span<const Array> arrays) = nullptr;
};

template <class Type>
std::unique_ptr<Parser> make_parser(Input& in, const Settings& settings) {
  return std::make_unique<Type>(in, settings);
}

template <class Type>
std::unique_ptr<Encoder> make_encoder(Output& out, const Settings& settings, std::span<const Array> arrays) {
  return std::make_unique<Type>(out, settings, arrays);
}

}  // namespace streak::foreign
