#include "files.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <streak/error.hpp>

namespace streak::app {
namespace {

void refuse_same_file(const struct stat& output, const struct stat& input, std::string_view name) {
  // A terminal, a socket or /dev/null can be both at once.
  const bool holds_data = S_ISREG(input.st_mode) || S_ISBLK(input.st_mode) || S_ISFIFO(input.st_mode);
  const bool same_inode = output.st_dev == input.st_dev && output.st_ino == input.st_ino;
  const bool same_disk = S_ISBLK(output.st_mode) && S_ISBLK(input.st_mode) && output.st_rdev == input.st_rdev;
  if (holds_data && (same_inode || same_disk)) throw Error{fmt::format("{} is the input itself", name)};
}

// A name such as /dev/stdout or /dev/fd/3 leads to one of our descriptors. That must be written: opening it anew would
// lose its position, and the links on the way must not be replaced.
std::optional<int> descriptor_behind(std::filesystem::path name) {
  constexpr int most_links = 40;
  std::error_code unreadable;
  for (int link = 0; link < most_links && is_symlink(name, unreadable); ++link) {
    if (equivalent(name.parent_path(), "/proc/self/fd", unreadable)) return std::stoi(name.filename());
    name = name.parent_path() / read_symlink(name);
  }
  return std::nullopt;
}

io::FileSink open_in_place(const std::string& name, const struct stat& status, bool force) {
  if (S_ISBLK(status.st_mode) && !force) throw Error{fmt::format("{} is a block device; -f overwrites it", name)};
  io::Descriptor file{io::retry([&] { return ::open(name.c_str(), O_WRONLY | O_CLOEXEC | O_NOCTTY); })};
  if (!file) io::throw_errno("write", name);
  return {std::move(file), name};
}

// Only a named, regular file has attributes that are the data's own.
std::optional<struct stat> attributes_of(const std::string& name, const io::FileSource& input) {
  const struct stat status = input.file().status();
  return name != standard_stream && S_ISREG(status.st_mode) ? std::optional{status} : std::nullopt;
}

}  // namespace

io::FileSource open_input(const std::string& name) {
  if (name == standard_stream) return io::FileSource{io::Descriptor::duplicate(STDIN_FILENO, "it")};
  return io::FileSource{name};
}

io::FileSource open_encoded_input(const std::string& name, bool force) {
  io::FileSource input = open_input(name);
  if (!force && input.file().is_terminal()) throw Error{"encoded data is not read from a terminal; name a FILE"};
  return input;
}

io::FileSink open_standard_output() {
  constexpr const char* name = "standard output";
  return {io::Descriptor::duplicate(STDOUT_FILENO, name), name};
}

Output::Output(const std::string& name, const std::string& original, const io::FileSource& input, bool force)
    : attributes_{attributes_of(original, input)}, sink_{open(name, input.file().status(), force)} {}

io::FileSink Output::open(const std::string& name, const struct stat& input, bool force) {
  if (name == standard_stream) {
    io::FileSink sink = open_standard_output();
    refuse_same_file(sink.file().status(), input, sink.name());
    return sink;
  }
  if (struct stat existing{}; stat(name.c_str(), &existing) == 0) {
    refuse_same_file(existing, input, name);
    if (const auto fd = descriptor_behind(name)) return {io::Descriptor::duplicate(*fd, name), name};
    if (!S_ISREG(existing.st_mode)) return open_in_place(name, existing, force);
  }
  // Private until it is given the input's mode.
  const mode_t mode = attributes_ ? S_IRUSR | S_IWUSR : DEFFILEMODE;
  const auto& file = new_file_.emplace(name, mode, force ? io::IfExists::replace : io::IfExists::refuse);
  return {io::Descriptor::duplicate(file.file().get(), name), name};
}

void Output::commit() {
  sink_.flush();
  if (!new_file_) return;
  if (attributes_) new_file_->copy_attributes(*attributes_);
  new_file_->publish();
}

}  // namespace streak::app
