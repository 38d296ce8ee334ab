#include "io/descriptor.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <system_error>
#include <tuple>

#include <streak/error.hpp>

namespace streak::io {

void throw_errno(std::string_view action, std::string_view object) {
  const std::error_code cause{errno, std::generic_category()};
  throw Error{fmt::format("cannot {}{}{}: {}", action, object.empty() ? "" : " ", object, cause.message())};
}

Descriptor::~Descriptor() {
  if (fd_ != -1) std::ignore = close(fd_);  // Sinks ask for late write errors before this: see FileSink::finish.
}

Descriptor Descriptor::duplicate(int fd, std::string_view name) {
  Descriptor copy{fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1)};
  if (!copy) throw_errno("use", name);
  return copy;
}

struct stat Descriptor::status() const {
  struct stat status{};
  if (fstat(fd_, &status) != 0) throw_errno("examine an open file");
  return status;
}

bool Descriptor::is_terminal() const { return isatty(fd_) == 1; }

void Descriptor::widen_pipe() const {
  constexpr int default_limit = 1 << 20;
  const int size = fcntl(fd_, F_GETPIPE_SZ);
  if (size != -1 && size < default_limit) std::ignore = fcntl(fd_, F_SETPIPE_SZ, default_limit);
}

Descriptor open_folder(const char* path) { return Descriptor{open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC)}; }

}  // namespace streak::io
