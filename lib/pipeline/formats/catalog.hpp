// Every format that the pipeline takes: the foreign ones, .strk, and plain bytes.
#pragma once

#include "format/foreign/table.hpp"
#include "io/file_source.hpp"

namespace streak::pipeline {

using foreign::Array;
using foreign::CountType;
using foreign::Format;
using foreign::Settings;
using foreign::Shape;
using foreign::shape_text;

inline constexpr Format strk_format{.name = "strk", .suffixes = ".strk"};
inline constexpr Format raw_format{.name = "raw", .suffixes = ".npy .pgm"};

inline bool is_foreign(const Format* format) { return format != nullptr && format->parse != nullptr; }

std::vector<const Format*> readable_formats();
std::vector<const Format*> writable_formats();
// "strk|pairs|..."
std::string names_of(const std::vector<const Format*>& formats);

// For new files.
std::string_view suffix_of(const Format& format);
// With the dot, in lower case; empty if it has none. The name must be more than the suffix.
std::string suffix_of(std::string_view file_name);

// These two are null if it is no format's.
const Format* format_by_suffix(std::string_view file_name);
// By a signature, else by the name, else by the look of the content. Nothing of `input` is taken.
const Format* recognise(io::FileSource& input, std::string_view file_name, bool may_be_raw);

}  // namespace streak::pipeline
