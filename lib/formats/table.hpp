// Every format, and which one a file is.
#pragma once

#include "formats/format.hpp"

namespace streak::formats {

// The two that other formats are converted by way of: .strk, and plain bytes.
extern const Format strk, raw;

inline bool is_foreign(const Format& format) { return &format != &strk && !format.is_plain; }

// In the order of `file_formats`, which is also that of detection.
std::span<const Format* const> all_formats();
const FileFormat& public_format(const Format& format);

// Each is null if it is no format's. A suffix without its dot is a name too.
const Format* format_by_name(std::string_view name);
const Format* format_by_suffix(std::string_view suffix);
// "strk|pairs|..."
std::string format_names(bool only_written);

// How much of a file's start the formats want to see.
inline constexpr size_t signature_bytes = 1 * KiB;

// Before any read: the first `size` bytes, or all if they are fewer. Nothing for a stream that cannot give them again.
std::optional<std::vector<std::byte>> peek_source(io::Source& source, size_t size);

// By the options, else by a signature, else by the name, else by the content. Throws if none shows.
const Format& detect_format(io::Source& source, std::string_view file_name, const FormatOptions& options);
// Of a file of arrays whose content identifies it for certain. Else null.
const Format* detect_array_format(ByteView start);

}  // namespace streak::formats
