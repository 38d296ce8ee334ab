// What a file is, by its first bytes and its name.
#pragma once

#include "formats/catalog.hpp"

namespace streak::formats {

// Before any read: the first `size` bytes, or all if they are fewer. Nothing for a stream that cannot give them again.
std::optional<std::vector<std::byte>> peek(io::Source& source, size_t size);

// By the settings, else by a signature, else by the name, else by the look of the content. Throws if none shows.
const Format& format_to_read(io::Source& source, std::string_view file_name, const Settings& settings);

// For plain bytes that are a gzip, PNG or Netpbm file, in which no array shows. Empty for any others.
std::string unpacking_advice(ByteView start);
// What would have worked better, for plain bytes that were compressed already. Empty if there is nothing to say.
std::string_view packing_advice(ByteView start, const io::Report& report);

}  // namespace streak::formats
