#pragma once

#include <span>
#include <stdexcept>

#include "command.hpp"

namespace streak::app {

class UsageError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// `words` leaves out the program's name. Returns nothing if they asked for help or the version, which it has printed.
std::optional<Command> parse_command_line(std::span<char* const> words);

}  // namespace streak::app
