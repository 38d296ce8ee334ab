#include "io/file_sink.hpp"

#include <poll.h>
#include <unistd.h>

namespace streak::io {

FileSink::FileSink(Descriptor file, std::string name) : file_{std::move(file)}, name_{std::move(name)} {
  file_.widen_pipe();
}

void FileSink::write(std::span<const std::byte> bytes) {
  while (!bytes.empty()) {
    const ssize_t put = retry([&] { return ::write(file_.get(), bytes.data(), bytes.size()); });
    if (put >= 0) {
      bytes = bytes.subspan(static_cast<size_t>(put));
    } else if (errno == EAGAIN) {
      wait_for_room();
    } else {
      throw_errno("write", name_);
    }
  }
}

void FileSink::flush() const {
  // Closing any copy of the descriptor flushes, and the file stays open to be given its name.
  const int copy = dup(file_.get());
  if (copy == -1 || (close(copy) != 0 && errno != EINTR)) throw_errno("write", name_);
}

void FileSink::wait_for_room() const {
  pollfd event{.fd = file_.get(), .events = POLLOUT};
  if (retry([&] { return poll(&event, 1, -1); }) == -1) throw_errno("write", name_);
}

}  // namespace streak::io
