#include "io/new_file.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <array>
#include <cstdio>
#include <random>
#include <tuple>

#include <streak/error.hpp>

namespace streak::io {
namespace {

using std::filesystem::path;

path folder_of(const path& file) { return file.has_parent_path() ? file.parent_path() : "."; }

// Short, so that it fits wherever the final name does.
path random_name_beside(const path& file) {
  std::random_device random;
  return folder_of(file) / fmt::format(".streak-{:08x}{:08x}", random(), random());
}

bool name_is_taken(const path& name) {
  struct stat status{};
  if (lstat(name.c_str(), &status) == 0) return true;
  if (errno != ENOENT) throw_errno("create", name.native());
  return false;
}

}  // namespace

NewFile::TemporaryName::~TemporaryName() {
  if (!path.empty()) std::ignore = unlink(path.c_str());
}

NewFile::NewFile(std::filesystem::path path, mode_t mode, IfExists if_exists)
    : path_{std::move(path)}, if_exists_{if_exists} {
  // Only to fail before the work is done: publish() is what settles a race.
  if (name_is_taken(path_) && if_exists_ == IfExists::refuse) refuse();

  // A file without a name leaves nothing behind, even after SIGKILL. Naming it later takes /proc.
  if (access("/proc/self/fd", X_OK) == 0) {
    file_ = Descriptor{open(folder_of(path_).c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, mode)};
    if (file_) return;
  }
  const auto name = random_name_beside(path_);
  file_ = Descriptor{open(name.c_str(), O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, mode)};
  if (!file_) throw_errno("create", path_.native());
  temporary_.path = name;
}

void NewFile::copy_attributes(const struct stat& original) const {
  // Each of these is refused to some users or on some file systems, and the data is no worse for it.
  mode_t mode = original.st_mode & ACCESSPERMS;
  if (fchown(file_.get(), static_cast<uid_t>(-1), original.st_gid) != 0) {
    // The file is in another group than the original, so group and others get only what both had.
    const mode_t shared = mode & (mode >> 3) & S_IRWXO;
    mode = (mode & S_IRWXU) | (shared << 3) | shared;
  }
  std::ignore = fchmod(file_.get(), mode);
  const std::array times{original.st_atim, original.st_mtim};
  std::ignore = futimens(file_.get(), times.data());
  std::ignore = fchown(file_.get(), original.st_uid, static_cast<gid_t>(-1));
}

void NewFile::publish() {
  if (temporary_.path.empty()) {
    if (link_as(path_)) return;
    if (if_exists_ == IfExists::refuse) refuse();
    // A link cannot replace a file, but a rename can.
    const auto name = random_name_beside(path_);
    if (!link_as(name)) throw_errno("create", path_.native());
    temporary_.path = name;
  }
  if (rename_into_place()) return;
  if (errno == EEXIST) refuse();
  throw_errno("create", path_.native());
}

// False if the name is taken.
bool NewFile::link_as(const std::filesystem::path& name) const {
  const std::string self = fmt::format("/proc/self/fd/{}", file_.get());
  if (linkat(AT_FDCWD, self.c_str(), AT_FDCWD, name.c_str(), AT_SYMLINK_FOLLOW) == 0) return true;
  if (errno != EEXIST) throw_errno("create", path_.native());
  return false;
}

bool NewFile::rename_into_place() {
  const unsigned flags = if_exists_ == IfExists::refuse ? RENAME_NOREPLACE : 0;
  if (renameat2(AT_FDCWD, temporary_.path.c_str(), AT_FDCWD, path_.c_str(), flags) == 0) {
    temporary_.path.clear();
    return true;
  }
  // NFS has no RENAME_NOREPLACE. A link refuses a taken name too.
  return flags != 0 && errno == EINVAL && link(temporary_.path.c_str(), path_.c_str()) == 0;
}

void NewFile::refuse() const { throw Error{fmt::format("{} already exists; -f overwrites it", path_.native())}; }

}  // namespace streak::io
