// A foreign format is a parser, an encoder or both, in one file, and a row in catalog.cpp.
#pragma once

#include <memory>

#include "formats/byte_reader.hpp"
#include "formats/catalog.hpp"
#include "formats/encoder.hpp"
#include "runs/frame_builder.hpp"

namespace streak::formats {

class Parser {
 public:
  virtual ~Parser() = default;

  // Adds a bounded amount of work to `out`: a record, a row, a part of a chunk. False at the end.
  virtual bool parse_more(FrameBuilder& out) = 0;
  // Before that: whether it holds the whole file, and has found few runs in it.
  virtual bool holds_noise() const { return false; }

  // These three are known from the start.
  size_t width = 1;
  std::vector<ArrayInfo> arrays;        // None if the format has no shapes.
  std::optional<ArraySpec> own_header;  // That the plain bytes start with.

  bool is_only_tested = false;  // The pixels may then come in any order.
  bool has_gaps = false;        // As InputFile has it.
  std::vector<std::string> warnings;
};

template <class Type>
std::unique_ptr<Parser> make_parser(ByteReader& in, const Settings& settings) {
  return std::make_unique<Type>(in, settings);
}

template <class Type>
std::unique_ptr<Encoder> make_encoder(Output& out, const Settings& settings, std::span<const ArrayInfo> arrays) {
  return std::make_unique<Type>(out, settings, arrays);
}

}  // namespace streak::formats
