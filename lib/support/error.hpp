// Throws streak::Error.
#pragma once

#include <fmt/format.h>

#include <streak/error.hpp>

namespace streak {

using ErrorCode = Error::Code;

[[noreturn]] void throw_error(ErrorCode code, fmt::string_view message, fmt::format_args arguments);
[[noreturn]] void throw_corrupt(uint64_t offset, fmt::string_view cause, fmt::format_args arguments);

template <class... Arguments>
[[noreturn]] void fail(ErrorCode code, fmt::format_string<const Arguments&...> message, const Arguments&... arguments) {
  throw_error(code, message, fmt::make_format_args(arguments...));
}

// For damage at an offset in the input.
template <class... Arguments>
[[noreturn]] void refuse(uint64_t offset, fmt::format_string<const Arguments&...> cause,
                         const Arguments&... arguments) {
  throw_corrupt(offset, cause, fmt::make_format_args(arguments...));
}

// The same error, with "SUBJECT: " before its message.
Error with_subject(std::string_view subject, const Error& error);

// "cannot ACTION OBJECT: " and the text of `errno`. Takes views, so that no allocation can change errno first.
[[noreturn]] void throw_errno(std::string_view action, std::string_view object = {});
[[noreturn]] void throw_system_error(std::error_code cause, std::string_view action, std::string_view object = {});

}  // namespace streak
