#include "io/descriptor.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <tuple>

namespace streak::io {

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

bool was_written(const struct stat& before, const struct stat& now) {
  return before.st_size != now.st_size || ordered(before.st_mtim) != ordered(now.st_mtim);
}

bool has_changed(const struct stat& before, const struct stat& now) {
  // The change time catches a writer that puts the other time back. Removing another link to the file moves it too.
  return FileId{before} != FileId{now} || was_written(before, now) ||
         (before.st_nlink == now.st_nlink && ordered(before.st_ctim) != ordered(now.st_ctim));
}

}  // namespace streak::io
