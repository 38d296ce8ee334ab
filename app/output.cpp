#include "output.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <streak/error.hpp>

#include "io/attributes.hpp"

namespace streak::app {
namespace {

using Path = std::filesystem::path;

void refuse_same_file(const struct stat& output, const struct stat& input, std::string_view name) {
  // A terminal, a socket or /dev/null can be both at once.
  const bool holds_data = S_ISREG(input.st_mode) || S_ISBLK(input.st_mode) || S_ISFIFO(input.st_mode);
  const bool same_disk = S_ISBLK(output.st_mode) && S_ISBLK(input.st_mode) && output.st_rdev == input.st_rdev;
  if (holds_data && (io::FileId{output} == io::FileId{input} || same_disk))
    throw Error{fmt::format("{} is the input itself", name)};
}

// A name such as /dev/stdout or /dev/fd/3 leads to one of our descriptors. That must be written: opening it anew would
// lose its position, and the links on the way must not be replaced.
std::optional<int> descriptor_behind(Path name) {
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
  // For a block device, O_EXCL refuses one that is mounted.
  const int flags = O_WRONLY | O_CLOEXEC | O_NOCTTY | (S_ISBLK(status.st_mode) ? O_EXCL : 0);
  io::Descriptor file{io::retry([&] { return ::open(name.c_str(), flags); })};
  if (!file) io::throw_errno("write", name);
  return {std::move(file), name};
}

// A mirrored folder is as private as its model, which may be all that guards the files in it.
void make_folders(const Task& task) {
  std::vector<std::pair<Path, mode_t>> missing;
  Path model = io::folder_of(task.input);
  for (Path folder = io::folder_of(task.output);
       access(folder.c_str(), F_OK) != 0 && errno == ENOENT && folder != ".";) {
    struct stat status{};
    const bool mirrors = missing.size() < task.mirrored_folders && stat(model.c_str(), &status) == 0;
    missing.emplace_back(folder, mirrors ? (status.st_mode & ACCESSPERMS) | S_IRWXU : ACCESSPERMS);
    folder = io::folder_of(folder);
    model = io::folder_of(model);
  }
  for (; !missing.empty(); missing.pop_back()) {
    const auto& [folder, mode] = missing.back();
    if (mkdir(folder.c_str(), mode) != 0 && errno != EEXIST) io::throw_errno("create", folder.native());
  }
}

}  // namespace

io::FileSink open_standard_output() {
  constexpr const char* name = "standard output";
  return {io::Descriptor::duplicate(STDOUT_FILENO, name), name};
}

// Only a named, regular file has attributes that are the data's own.
Output::Output(const Command& command, const Task& task, const io::FileSource& input)
    : input_{&input},
      takes_attributes_{task.input != standard_stream && S_ISREG(input.status().st_mode)},
      sink_{open(command, task)} {
  const bool encodes = command.action == Action::encode;
  if (!encodes && command.sparse.value_or(is_new_file())) sink_.make_holes();
  if (is_new_file()) {
    sink_.gather_small_writes();
    return;
  }
  if (encodes && !command.force && sink_.file().is_terminal()) {
    throw Error{"encoded data is not written to a terminal; redirect it, or use -o or -f"};
  }
  sink_.file().widen_pipe();
}

io::FileSink Output::open(const Command& command, const Task& task) {
  const std::string& name = task.output;
  if (name == standard_stream) {
    io::FileSink sink = open_standard_output();
    refuse_same_file(sink.file().status(), input_->status(), sink.name());
    return sink;
  }
  if (struct stat existing{}; stat(name.c_str(), &existing) == 0) {
    refuse_same_file(existing, input_->status(), name);
    if (const auto fd = descriptor_behind(name)) return {io::Descriptor::duplicate(*fd, name), name};
    if (!S_ISREG(existing.st_mode)) return open_in_place(name, existing, command.force);
  }
  if (command.output_folder) make_folders(task);
  // Private until it is given the input's mode. A disk's image stays so.
  const mode_t mode = takes_attributes_ || S_ISBLK(input_->status().st_mode) ? S_IRUSR | S_IWUSR : DEFFILEMODE;
  const auto& file = new_file_.emplace(name, mode, command.force ? io::IfExists::replace : io::IfExists::refuse);
  return {io::Descriptor::duplicate(file.file().get(), name), name};
}

void Output::commit() {
  if (!new_file_) return;
  if (takes_attributes_) io::copy_attributes(input_->file(), input_->status(), new_file_->file());
  new_file_->publish();
}

}  // namespace streak::app
