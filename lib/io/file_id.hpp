#pragma once

#include <sys/stat.h>

#include <compare>

namespace streak::io {

// Tells files apart, whatever their names.
struct FileId {
  FileId() = default;
  explicit FileId(const struct stat& status) : device{status.st_dev}, inode{status.st_ino} {}

  auto operator<=>(const FileId&) const = default;

  dev_t device = 0;
  ino_t inode = 0;
};

}  // namespace streak::io
