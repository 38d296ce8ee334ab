// The command's view of the formats: the foreign ones, .strk, and plain bytes.
#pragma once

#include "format/foreign/table.hpp"

namespace streak::app {

using foreign::Format;

inline constexpr Format strk_format{.name = "strk", .suffixes = ".strk"};
inline constexpr Format raw_format{.name = "raw", .suffixes = ".npy .pgm"};

inline bool is_foreign(const Format* format) { return format != nullptr && format->parse != nullptr; }

// For --from, or for --to.
std::vector<const Format*> readable_formats();
std::vector<const Format*> writable_formats();

// "strk|pairs|..."
std::string names_of(const std::vector<const Format*>& formats);

// Null if it is no format's. The name must be more than the suffix.
const Format* format_by_suffix(std::string_view file_name);

// For new files.
std::string_view suffix_of(const Format& format);

}  // namespace streak::app
