#include "io/new_file.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <cstdio>
#include <tuple>

#include <streak/error.hpp>

namespace streak::io {
namespace {

using Path = std::filesystem::path;

bool name_is_taken(const Path& name) {
  struct stat status{};
  if (lstat(name.c_str(), &status) == 0) return true;
  if (errno != ENOENT) throw_errno("create", name.native());
  return false;
}

// Not a guarded static: a fork in the middle of its first use would leave the child waiting for it.
bool has_proc() {
  static constinit std::atomic<bool> is_mounted = false;
  if (!is_mounted) is_mounted = access("/proc/self/fd", X_OK) == 0;
  return is_mounted;
}

// A disk's image stays private. A pipe has no rights that are the data's own.
std::optional<Rights> rights_from(const FileSource& input) {
  if (input.is_named_and_regular()) return Rights{input.file(), input.status()};
  return S_ISBLK(input.status().st_mode) ? std::optional{Rights{}} : std::nullopt;
}

}  // namespace

Path folder_of(const Path& file) { return file.has_parent_path() ? file.parent_path() : "."; }

NewFile::NewFile(Path path, IfExists if_exists, const FileSource* input)
    : path_{std::move(path)},
      if_exists_{if_exists},
      original_{input != nullptr && input->is_named_and_regular() ? input : nullptr},
      rights_{input != nullptr ? rights_from(*input) : std::nullopt} {
  if (name_is_taken(path_)) {
    // Only to fail before the work is done: publish() is what decides a race.
    if (if_exists_ == IfExists::refuse) throw FileExists{path_};
    restrict_to(Rights::of(path_.c_str()));
  }
  create();
}

NewFile::NewFile(Path path, const Rights& rights) : path_{std::move(path)}, rights_{rights} { create(); }

void NewFile::create() {
  const mode_t mode = rights_ ? S_IRUSR | S_IWUSR : DEFFILEMODE;
  // A file without a name leaves nothing behind, even after SIGKILL. Naming it later takes /proc.
  if (has_proc()) file_ = Descriptor{open(folder_of(path_).c_str(), O_TMPFILE | O_RDWR | O_CLOEXEC, mode)};
  if (file_) return;
  temporary_.emplace(folder_of(path_), [&](const Path& name) {
    file_ = Descriptor{open(name.c_str(), O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, mode)};
    if (!file_) throw_errno("create", path_.native());
  });
}

void NewFile::restrict_to(const FileSource& input) {
  const bool was_private = rights_.has_value();
  const auto rights = rights_from(input);
  restrict_to(rights);
  if (rights && rights_) rights_->share_owner_with(*rights);
  takes_attributes_ = false;
  if (rights_ && !was_private) Rights{}.give_to(file_);  // A temporary name would let others read it meanwhile.
}

void NewFile::restrict_to(const std::optional<Rights>& rights) {
  if (rights && rights_) rights_->restrict_to(*rights);
  if (!rights_) rights_ = rights;
}

void NewFile::publish() {
  if (original_) original_->check_unchanged();
  if (original_ && takes_attributes_) {
    std::ignore = copy_user_attributes(original_->file(), file_);  // The original still has them.
    copy_times(original_->status(), file_);
  }
  if (rights_) rights_->give_to(file_);
  // EINVAL: this file system keeps nothing back.
  if (if_exists_ == IfExists::replace && name_is_taken(path_) && fsync(file_.get()) != 0 && errno != EINVAL)
    throw_errno("sync", path_.native());
  if (!temporary_) {
    if (link_as(path_)) return;
    if (if_exists_ == IfExists::refuse) throw FileExists{path_};
    // A link cannot replace a file, but a rename can.
    temporary_.emplace(folder_of(path_), [&](const Path& name) {
      if (!link_as(name)) throw_errno("create", path_.native());
    });
  }
  temporary_->release([&](const Path& name) { move_into_place(name); });
}

// False if the name is taken.
bool NewFile::link_as(const Path& name) const {
  // The first way is quicker, but older kernels allow it only to root.
  if (linkat(file_.get(), "", AT_FDCWD, name.c_str(), AT_EMPTY_PATH) == 0) return true;
  if (errno == EEXIST) return false;
  const std::string self = fmt::format("/proc/self/fd/{}", file_.get());
  if (linkat(AT_FDCWD, self.c_str(), AT_FDCWD, name.c_str(), AT_SYMLINK_FOLLOW) == 0) return true;
  if (errno != EEXIST) throw_errno("create", path_.native());
  return false;
}

void NewFile::move_into_place(const Path& from) const {
  const unsigned flags = if_exists_ == IfExists::refuse ? RENAME_NOREPLACE : 0;
  if (renameat2(AT_FDCWD, from.c_str(), AT_FDCWD, path_.c_str(), flags) == 0) return;
  if (flags != 0 && (errno == EINVAL || errno == ENOSYS)) {
    // NFS has no RENAME_NOREPLACE. A link refuses a taken name too.
    if (link(from.c_str(), path_.c_str()) == 0) {
      std::ignore = unlink(from.c_str());
      return;
    }
    // Some FUSE file systems have no links either. A file that appears between these two calls is replaced.
    if (errno == EEXIST || name_is_taken(path_)) throw FileExists{path_};
    if (std::rename(from.c_str(), path_.c_str()) == 0) return;
  }
  if (errno == EEXIST) throw FileExists{path_};
  throw_errno("create", path_.native());
}

void write_file(const std::filesystem::path& name, const FileSource* input, const std::function<void(Sink&)>& fill) {
  std::filesystem::path target = name;
  // If it cannot be examined, creating it will report the fault.
  if (struct stat old{}; stat(name.c_str(), &old) == 0) {
    if (!S_ISREG(old.st_mode)) fail(ErrorCode::io, "{} is not a regular file", name.native());
    if (input != nullptr && FileId{old} == FileId{input->status()}) {
      fail(ErrorCode::invalid_argument, "{} is the input itself", name.native());
    }
    std::error_code failure;
    target = canonical(name, failure);
    if (failure) throw_system_error(failure, "create", name.native());
  }
  NewFile file{target, IfExists::replace, input};
  FileSink sink = file.make_sink(name);
  sink.make_holes();
  fill(sink);
  sink.finish();
  file.publish();
}

}  // namespace streak::io
