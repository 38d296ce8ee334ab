#include "remove.hpp"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/statfs.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <set>
#include <tuple>

#include "io/new_file.hpp"

namespace streak::app {
namespace {

using Path = std::filesystem::path;

// People remove inputs to free space, so a group must not hold on to much.
constexpr uint64_t max_group_bytes = 256 << 20;

// False if we may not open it.
bool sync_folder(const Path& folder) {
  const io::Descriptor file = io::open_folder(folder.c_str());
  if (!file && errno == EACCES) return false;
  // EINVAL: this file system keeps nothing back for folders.
  if (!file || (fsync(file.get()) != 0 && errno != EINVAL)) throw_errno("sync", folder.native());
  return true;
}

// Also the folders on the way to it, which may be as new as it is.
void sync_output(const PendingRemoval& removal, std::set<Path>& synced) {
  const std::string& name = removal.task->output;
  if (fsync(removal.output.get()) != 0) throw_errno("sync", name);
  std::set<Path> now_synced;
  for (Path folder = io::folder_of(name); !synced.contains(folder) && now_synced.insert(folder).second;) {
    if (!sync_folder(folder) && now_synced.size() == 1 && syncfs(removal.output.get()) != 0) throw_errno("sync", name);
    folder = io::folder_of(folder);
  }
  synced.merge(now_synced);
}

void remove_input(const PendingRemoval& removal) {
  const Task& task = *removal.task;
  struct stat now{};
  if (lstat(task.output.c_str(), &now) != 0 || io::FileId{now} != io::FileId{removal.output.status()}) {
    throw Error{ErrorCode::io, task.output + " was moved or replaced"};
  }
  const io::Descriptor input{open(task.input.c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC)};
  if (input && has_writers(input)) throw Error{ErrorCode::io, "it is open for writing elsewhere"};
  if (lstat(task.input.c_str(), &now) != 0) throw_errno("examine it");
  if (io::has_changed(removal.input, now)) throw Error{ErrorCode::io, "it has changed since it was read"};
  if (unlink(task.input.c_str()) != 0) throw_errno("unlink it");
}

}  // namespace

bool has_writers(const io::Descriptor& file) {
  // Network file systems refuse a lease for other reasons too.
  constexpr std::array<uint32_t, 3> remote{NFS_SUPER_MAGIC, 0xFF534D42 /* CIFS */, 0xFE534D42 /* SMB2 */};
  struct statfs system{};
  if (fstatfs(file.get(), &system) != 0 || std::ranges::count(remote, static_cast<uint32_t>(system.f_type)) > 0)
    return false;
  // A writer that comes during the lease sends a signal, so that is made one which is ignored.
  if (fcntl(file.get(), F_SETSIG, SIGURG) != 0) return false;
  if (fcntl(file.get(), F_SETLEASE, F_RDLCK) != 0) return errno == EAGAIN;
  std::ignore = fcntl(file.get(), F_SETLEASE, F_UNLCK);
  return false;
}

void Remover::add(PendingRemoval removal) {
  // Only a head start: the whole group is then on its way by the time of the first fsync.
  std::ignore = sync_file_range(removal.output.get(), 0, 0, SYNC_FILE_RANGE_WRITE);
  group_bytes_ += static_cast<uint64_t>(removal.input.st_size);
  group_.push_back(std::move(removal));
  if (group_.size() >= max_files_ || group_bytes_ >= max_group_bytes) flush();
}

void Remover::flush() {
  const auto attempt = [&](const PendingRemoval& removal, const auto& step) {
    stats_->attempt(*removal.task, [&] {
      try {
        step();
      } catch (const Error& error) {
        throw with_subject("not removed", error);
      }
    });
  };
  // All the syncs come first: a removal between two of them would make more work for the second.
  const std::vector<PendingRemoval> group = std::exchange(group_, {});
  std::vector<const PendingRemoval*> durable;
  std::set<Path> synced;
  for (const PendingRemoval& removal : group) {
    attempt(removal, [&] {
      sync_output(removal, synced);
      durable.push_back(&removal);
    });
  }
  for (const PendingRemoval* removal : durable) attempt(*removal, [&] { remove_input(*removal); });
  group_bytes_ = 0;
}

}  // namespace streak::app
