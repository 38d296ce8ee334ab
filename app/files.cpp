#include "files.hpp"

#include <unistd.h>

#include "archives.hpp"

namespace streak::app {
namespace {

using Path = std::filesystem::path;

EntryReader open_member(const Task& task, const FormatOptions& options) {
  const Archive archive = open_archive(task.archive);
  const auto index = archive.find(task.member());
  if (!index) throw Error{ErrorCode::io, "the zip has changed while it was read"};
  return archive.reader(*index, options);
}

}  // namespace

bool exists(const std::string& name) {
  struct stat status{};
  return lstat(name.c_str(), &status) == 0;
}

io::FileSource open_input(const std::string& name, io::Links links) {
  if (name == standard_stream) return io::FileSource{io::Descriptor::duplicate(STDIN_FILENO, "it")};
  return io::FileSource{name, links};
}

io::FileSource open_input(const Command& command, const Task& task) {
  if (!task.error.empty()) throw Error{ErrorCode::io, task.error};
  return open_input(task.file(), command.recursive ? io::Links::refuse : io::Links::follow);
}

EntryReader open_reader(const Command& command, const Task& task, io::FileSource& input, const std::string& name,
                        DataFiles* data_files) {
  if (command.reads_encoded() && !command.force && !task.is_regular && input.file().is_terminal()) {
    throw Error{ErrorCode::invalid_argument, "encoded data is not read from a terminal; name a FILE"};
  }
  FormatOptions options = command.format_options;
  options.max_output = command.max_output;
  if (command.from) options.format = command.from->name;
  if (task.is_regular && task.input != standard_stream) {
    options.open_data_file = [&command, folder = Path{task.input}.parent_path(), data_files](const std::string& data) {
      io::refuse_special_file(folder / data);
      const auto file =
          std::make_shared<io::FileSource>(folder / data, command.recursive ? io::Links::refuse : io::Links::follow);
      file->refuse_changes();
      return data_files != nullptr ? data_files->emplace_back(file) : file;
    };
  }
  EntryReader reader = task.archive.empty() ? EntryReader{input, name == standard_stream ? "" : name, options}
                                            : open_member(task, options);
  if (is_plain(&reader.format()) && !command.to && !command.takes_arrays())
    throw Error{ErrorCode::corrupt,
                "offset 0: not a .strk file, but .npy, Netpbm or bare items, which is not encoded; convert takes it"};
  return reader;
}

void apply_steps(const Command& command, EntryReader& reader) {
  Options options = command.options;
  options.max_output = io::no_limit;  // The command's limit is for what it writes.
  for (const Step& step : command.steps) {
    if (step.operation) {
      reader.transform([&](const Array& array) { return step.operation(array, command.connectivity); }, options);
    } else {
      reader.crop(step.box, command.options);
    }
  }
}

}  // namespace streak::app
