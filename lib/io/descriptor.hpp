// What file sources and sinks share: an owned descriptor, and a file's identity.
#pragma once

#include <sys/stat.h>

#include <cerrno>
#include <compare>
#include <utility>

#include "support/error.hpp"

namespace streak::io {

// Repeats a system call that a signal has cut short.
template <class Call>
auto retry(const Call& call) {
  auto result = call();
  while (result == -1 && errno == EINTR) result = call();
  return result;
}

class Descriptor {
 public:
  explicit Descriptor(int fd = -1) : fd_{fd} {}
  Descriptor(Descriptor&& other) noexcept : fd_{std::exchange(other.fd_, -1)} {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  ~Descriptor();

  // A descriptor of our own for a file that is open already, such as standard input.
  static Descriptor duplicate(int fd, std::string_view name);

  explicit operator bool() const { return fd_ != -1; }
  int get() const { return fd_; }
  struct stat status() const;
  bool is_terminal() const;

  // Larger pipes need fewer wake-ups. Does nothing for other files, or where the system's limit is lower.
  void widen_pipe() const;

 private:
  int fd_;
};

// One that is not open, with errno set, if it fails.
Descriptor open_folder(const char* path);

// Tells files apart, whatever their names.
struct FileId {
  FileId() = default;
  explicit FileId(const struct stat& status) : device{status.st_dev}, inode{status.st_ino} {}
  auto operator<=>(const FileId&) const = default;

  dev_t device = 0;
  ino_t inode = 0;
};

// A file's time, in a form that can be compared.
inline std::pair<time_t, long> ordered(const timespec& time) { return {time.tv_sec, time.tv_nsec}; }

// By its size and its modification time.
bool was_written(const struct stat& before, const struct stat& now);
// Whether it has been written since `before`, has other attributes, or is another file.
bool has_changed(const struct stat& before, const struct stat& now);

}  // namespace streak::io
