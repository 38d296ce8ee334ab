#include "support/error.hpp"

#include <cerrno>
#include <system_error>

namespace streak {

void throw_error(ErrorCode code, fmt::string_view message, fmt::format_args arguments) {
  throw Error{code, fmt::vformat(message, arguments)};
}

void throw_corrupt(uint64_t offset, fmt::string_view cause, fmt::format_args arguments) {
  fail(ErrorCode::corrupt, "offset {}: {}", offset, fmt::vformat(cause, arguments));
}

Error with_subject(std::string_view subject, const Error& error) {
  return {error.code(), fmt::format("{}: {}", subject, error.what()), error.cause()};
}

void throw_errno(std::string_view action, std::string_view object) {
  throw_system_error({errno, std::generic_category()}, action, object);
}

void throw_system_error(std::error_code cause, std::string_view action, std::string_view object) {
  throw Error{ErrorCode::io,
              fmt::format("cannot {}{}{}: {}", action, object.empty() ? "" : " ", object, cause.message()), cause};
}

}  // namespace streak
