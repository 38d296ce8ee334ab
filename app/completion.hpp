#pragma once

#include <string>

namespace streak::app {

// For bash, zsh or fish.
std::string completion_script(std::string_view shell);

}  // namespace streak::app
