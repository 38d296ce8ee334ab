// Names and numbers as text. A file name can hold any bytes.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace streak::app {

// With \xNN for control codes and for bytes that are not UTF-8, so that it cannot steer a terminal.
std::string printable(std::string_view bytes);

// In quotes. A byte that is not UTF-8 becomes U+FFFD.
std::string json_string(std::string_view bytes);

std::vector<std::string_view> split(std::string_view text, char separator);

// "512 B", "1.25 MiB"
std::string size_text(uint64_t bytes);

double ratio(uint64_t plain_size, uint64_t encoded_size);

// In GB/s.
double rate(uint64_t bytes, double seconds);

}  // namespace streak::app
