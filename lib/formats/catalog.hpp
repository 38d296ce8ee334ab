// Every format that streak takes: the foreign ones, .strk, and plain bytes.
#pragma once

#include <memory>

#include "formats/settings.hpp"
#include "io/source.hpp"

namespace streak::formats {

class Encoder;
class ByteReader;
class MaskWriter;
class Output;
class Parser;

struct Format {
  // Any number of them, each with its own id and shape. Its parser is then a MaskParser.
  bool holds_masks() const { return write_masks != nullptr; }

  std::string_view name;
  std::string_view suffixes;  // With spaces between them. The first is for new files.
  // If not empty, it becomes .strk with the header of this kind of file, and is written by an ItemWriter.
  std::string_view stored_suffix = {};
  bool has_late_header = false;  // Its encoder needs an output whose start can be written again.
  // From a file's first bytes: whether it is surely of this format; and whether it may be, which counts for less than a
  // suffix. Either can be null.
  bool (*has_signature)(ByteView start) = nullptr;
  bool (*resembles)(ByteView start) = nullptr;
  std::unique_ptr<Parser> (*parse)(ByteReader& in, const Settings& settings) = nullptr;
  // A format that is written has one of these two. `arrays` are those of the source.
  std::unique_ptr<Encoder> (*encode)(Output& out, const Settings& settings,
                                     std::span<const ArrayInfo> arrays) = nullptr;
  std::unique_ptr<MaskWriter> (*write_masks)(Output& out, const Settings& settings) = nullptr;
};

inline constexpr Format strk_format{.name = "strk", .suffixes = ".strk"};
inline constexpr Format raw_format{.name = "raw", .suffixes = ".npy .pgm"};
// Of the items of an array that is no file.
inline constexpr Format items_format{.name = "raw", .suffixes = "", .stored_suffix = ".npy"};

extern const Format nifti, png;

inline bool is_foreign(const Format* format) { return format != nullptr && format->parse != nullptr; }

// In the order of `file_formats`, which is also that of recognition.
std::span<const Format* const> all_formats();
const FileFormat& public_format(const Format& format);
// "strk|pairs|..."
std::string format_names(bool only_written);

// Each is null if it is no format's.
const Format* format_by_name(std::string_view name);
const Format* format_by_suffix(std::string_view file_name);

}  // namespace streak::formats
