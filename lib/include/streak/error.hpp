#pragma once

#include <stdexcept>

namespace streak {

// Any failure that is not a bug: damaged input, a refused system call, an unusable GPU.
// The message gives the cause, and leaves naming the input to the caller.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace streak
