// The values of options. Each throws a UsageError that says what `option` takes.
#pragma once

#include "command.hpp"

namespace streak::app {

// Not CLI11's conversion, which takes -1 for a large size and 010 for 8.
size_t parse_number(std::string_view text, std::string_view option, size_t least, size_t most);

// 4096, 4K, 4KiB
uint64_t parse_size(std::string_view text, std::string_view option);

io::Range parse_range(std::string_view text);

void parse_device(std::string_view name, Options& options);

}  // namespace streak::app
