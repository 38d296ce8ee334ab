#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace streak::app {

// The names in a --files-from list: one a line, or each ended by a NUL. Empty ones are left out.
std::vector<std::string> parse_input_list(std::string_view text, bool uses_null);
std::vector<std::string> read_input_list(const std::string& list, bool uses_null);

}  // namespace streak::app
