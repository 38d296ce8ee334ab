#include "input.hpp"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/statfs.h>
#include <unistd.h>

#include <csignal>
#include <tuple>

#include <streak/error.hpp>

namespace streak::app {
namespace {

bool differ(const timespec& a, const timespec& b) { return a.tv_sec != b.tv_sec || a.tv_nsec != b.tv_nsec; }

}  // namespace

io::FileSource open_input(const std::string& name, io::Links links) {
  if (name == standard_stream) return io::FileSource{io::Descriptor::duplicate(STDIN_FILENO, "it")};
  return io::FileSource{name, links};
}

io::FileSource open_input(const Command& command, const Task& task) {
  if (!task.fault.empty()) throw Error{task.fault};
  io::FileSource input = open_input(task.input, command.recursive ? io::Links::refuse : io::Links::follow);
  if (command.reads_encoded() && !command.force && !task.is_regular && input.file().is_terminal()) {
    throw Error{"encoded data is not read from a terminal; name a FILE"};
  }
  return input;
}

const Format& format_of(const Command& command, const Task& task, io::FileSource& input) {
  const bool converts = command.action == Action::convert;
  if (const Format* format = command.from ? command.from : pipeline::recognise(input, task.input, converts))
    return *format;
  throw Error{fmt::format("offset 0: not a .strk file, and no other format shows in its content or its name; {}",
                          converts ? "pass --from pairs, packbits or raw, if it is one of those"
                                   : "pass --from pairs or --from packbits, if it is one of those")};
}

bool has_changed(const struct stat& before, const struct stat& now) {
  // The change time catches a writer that puts the other time back. Removing another link to the file moves it too.
  return io::FileId{before} != io::FileId{now} || before.st_size != now.st_size ||
         differ(before.st_mtim, now.st_mtim) ||
         (before.st_nlink == now.st_nlink && differ(before.st_ctim, now.st_ctim));
}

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

}  // namespace streak::app
