// Sizes and rates, for people and programs to read.
#pragma once

#include <cstdint>
#include <string>

namespace streak::app {

// "512 B", "1.25 MiB"
std::string size_text(uint64_t bytes);

double ratio(uint64_t plain_size, uint64_t encoded_size);

// In GB/s.
double rate(uint64_t bytes, double seconds);

// The members plain_bytes, encoded_bytes and ratio.
std::string sizes_json(uint64_t plain_size, uint64_t encoded_size);
// An object of the member file, and then these.
std::string json_line(std::string_view file, std::string_view members);

}  // namespace streak::app
