#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <system_error>

namespace streak {

// Any failure that is not a bug: damaged input, a refused system call, an unusable GPU.
// The message gives the cause, and leaves naming the input to the caller.
class Error : public std::runtime_error {
 public:
  // The numbers are fixed. A later release may add more.
  enum class Code : std::uint8_t {
    other = 1,         // None of the others.
    corrupt,           // The input is damaged, cut short, or not of the format.
    unsupported,       // The input is whole, but needs a newer streak.
    buffer_too_small,  // The output does not fit in the caller's buffer.
    invalid_argument,  // An option or an argument cannot be used.
    limit_exceeded,    // `max_output`, or a limit of the format.
    io,                // A file or a stream cannot be read or written.
    gpu,               // CUDA cannot be started, or has failed.
    verification,      // `verify` has found a difference.
  };

  Error(Code code, const std::string& message, std::error_code cause = {})
      : std::runtime_error{message}, code_{code}, cause_{cause} {}

  Code code() const noexcept { return code_; }
  // What the system said, if it has refused a call.
  std::error_code cause() const noexcept { return cause_; }

 private:
  Code code_;
  std::error_code cause_;
};

}  // namespace streak
