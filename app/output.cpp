#include "output.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <tuple>

#include "io/rights.hpp"

namespace streak::app {
namespace {

using Path = std::filesystem::path;

void refuse_same_file(const struct stat& output, const struct stat& input, std::string_view name) {
  // A terminal, a socket or /dev/null can be both at once.
  const bool holds_data = S_ISREG(input.st_mode) || S_ISBLK(input.st_mode) || S_ISFIFO(input.st_mode);
  const bool same_disk = S_ISBLK(output.st_mode) && S_ISBLK(input.st_mode) && output.st_rdev == input.st_rdev;
  if (holds_data && (io::FileId{output} == io::FileId{input} || same_disk))
    throw Error{ErrorCode::invalid_argument, fmt::format("{} is the input itself", name)};
}

// A name such as /dev/stdout or /dev/fd/3 leads to one of our descriptors. That must be written: opening it anew would
// lose its position, and the links on the way must not be replaced.
std::optional<int> descriptor_behind(Path name) {
  constexpr int max_links = 40;
  std::error_code unreadable;
  for (int link = 0; link < max_links && is_symlink(name, unreadable); ++link) {
    if (equivalent(name.parent_path(), "/proc/self/fd", unreadable)) return std::stoi(name.filename());
    name = name.parent_path() / read_symlink(name);
  }
  return std::nullopt;
}

io::FileSink open_descriptor(int fd, const std::string& name) {
  // Any that would not survive an exec was not handed to us, but is our own.
  if (fcntl(fd, F_GETFD) != 0) throw Error{ErrorCode::io, fmt::format("cannot write {}: it is not open", name)};
  return {io::Descriptor::duplicate(fd, name), name};
}

io::FileSink open_in_place(const std::string& name, const struct stat& status, bool force) {
  if (S_ISBLK(status.st_mode) && !force)
    throw Error{ErrorCode::invalid_argument, fmt::format("{} is a block device; -f overwrites it", name)};
  // For a block device, O_EXCL refuses one that is mounted.
  const int flags = O_WRONLY | O_CLOEXEC | O_NOCTTY | (S_ISBLK(status.st_mode) ? O_EXCL : 0);
  io::Descriptor file{io::retry([&] { return ::open(name.c_str(), flags); })};
  if (!file) throw_errno("write", name);
  return {std::move(file), name};
}

// `mirrored` is empty, or the folder whose rights it takes: they may be all that guards the files in it.
void make_folder(const Path& name, const Path& mirrored) {
  if (mkdir(name.c_str(), mirrored.empty() ? ACCESSPERMS : S_IRWXU) != 0) {
    if (errno != EEXIST) throw_errno("create", name.native());
    return;
  }
  if (mirrored.empty()) return;
  const io::Descriptor model = io::open_folder(mirrored.c_str());
  const io::Descriptor folder = io::open_folder(name.c_str());
  if (!model || !folder) return;  // It stays private.
  struct stat status = model.status();
  status.st_mode |= S_IRWXU;  // It has yet to be filled.
  io::Rights{model, status}.give_to(folder);
  // Without its sticky bit, a mirror of /tmp would let anyone replace the outputs.
  if ((status.st_mode & S_ISVTX) != 0) std::ignore = fchmod(folder.get(), folder.status().st_mode | S_ISVTX);
}

// Those that the output lacks.
void make_folders(const Command& command, const Task& task) {
  std::vector<std::pair<Path, Path>> missing;
  Path model = io::folder_of(command.parents ? Path{task.input}.lexically_normal() : Path{task.input});
  for (Path folder = io::folder_of(task.output);
       access(folder.c_str(), F_OK) != 0 && errno == ENOENT && folder != ".";) {
    missing.emplace_back(folder, missing.size() < task.depth && task.archive.empty() ? model : "");
    folder = io::folder_of(folder);
    model = io::folder_of(model);
  }
  for (; !missing.empty(); missing.pop_back()) make_folder(missing.back().first, missing.back().second);
}

}  // namespace

io::FileSink open_standard_output() {
  constexpr const char* name = "standard output";
  return {io::Descriptor::duplicate(STDOUT_FILENO, name), name};
}

Output::Output(const Command& command, const Task& task, const io::FileSource& input, const DataFiles& data_files)
    : input_{&input}, sink_{open(command, task)} {
  for (const auto& data : data_files) add_input(*data);
  const bool encodes = command.action != Action::decode;
  if (!encodes && command.sparse.value_or(is_new_file())) sink_.make_holes();
  if (is_new_file()) {
    sink_.buffer_small_writes();
    return;
  }
  if (encodes && !command.to->holds_masks && !command.force && sink_.file().is_terminal()) {
    throw Error{ErrorCode::invalid_argument, "encoded data is not written to a terminal; redirect it, or use -o or -f"};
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
    // Only a name that the user gave is written in place, or through a link.
    const auto fd = command.output ? descriptor_behind(name) : std::nullopt;
    if (fd) return open_descriptor(*fd, name);
    if (command.output && !S_ISREG(existing.st_mode)) return open_in_place(name, existing, command.force);
    if (!S_ISREG(existing.st_mode))
      throw Error{ErrorCode::io, fmt::format("{} already exists, and is not a regular file", name)};
  }
  if (command.output_folder) make_folders(command, task);
  // A range takes the place of a whole file only where the user has named that.
  const bool replaces = command.force && (command.output || (!command.range && !command.has_box()));
  if (command.force && !replaces && access(name.c_str(), F_OK) == 0)
    throw Error{ErrorCode::io, fmt::format("{} already exists; a {} overwrites only the output of -o", name,
                                           command.has_box() ? "box" : "range")};
  return new_file_.emplace(name, replaces ? io::IfExists::replace : io::IfExists::refuse, input_).make_sink(name);
}

void Output::add_input(const io::FileSource& other) {
  if (!new_file_) {
    refuse_same_file(sink_.file().status(), other.status(), sink_.name());
    return;
  }
  if (struct stat existing{}; stat(sink_.name().c_str(), &existing) == 0)
    refuse_same_file(existing, other.status(), sink_.name());
  new_file_->restrict_to(other);
}

void Output::commit() {
  if (new_file_) {
    new_file_->publish();
  } else {
    input_->check_unchanged();
  }
}

io::Sink& OutputSet::create(const std::string& name) {
  if (command_->writes_archive()) return spools_.emplace_back(name, io::Spool{}).second;
  task_.output = name;
  return files_.emplace_back(*command_, task_, *input_, *data_files_).sink();
}

void OutputSet::commit() {
  for (Output& file : files_) file.finish();
  for (; !files_.empty(); files_.pop_back()) files_.back().commit();
  for (; !spools_.empty(); spools_.pop_front())
    members.push_back({std::move(spools_.front().first), spools_.front().second.finish()});
}

}  // namespace streak::app
