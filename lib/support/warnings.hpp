// A list of warnings that names each only once.
#pragma once

#include <algorithm>
#include <span>
#include <string>
#include <vector>

namespace streak {

inline void warn_once(std::vector<std::string>& warnings, std::string_view warning) {
  if (std::ranges::find(warnings, warning) == warnings.end()) warnings.emplace_back(warning);
}

inline void warn_once(std::vector<std::string>& warnings, std::span<const std::string> more) {
  for (const std::string& warning : more) warn_once(warnings, warning);
}

}  // namespace streak
