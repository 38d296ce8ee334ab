#include "input.hpp"

#include <unistd.h>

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

bool has_changed(const struct stat& before, const struct stat& now) {
  // The change time catches a writer that puts the other time back. Removing another link to the file moves it too.
  return io::FileId{before} != io::FileId{now} || before.st_size != now.st_size ||
         differ(before.st_mtim, now.st_mtim) ||
         (before.st_nlink == now.st_nlink && differ(before.st_ctim, now.st_ctim));
}

}  // namespace streak::app
