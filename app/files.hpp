// Opens inputs and outputs.
#pragma once

#include "io/file_source.hpp"
#include "io/new_file.hpp"
#include "plan.hpp"

namespace streak::app {

// A dangling symbolic link does too.
bool exists(const std::string& name);

io::FileSource open_input(const std::string& name, io::Links links = io::Links::follow);

// Throws the task's error, if it has one.
io::FileSource open_input(const Command& command, const Task& task);

// Those that hold the items of a detached header.
using DataFiles = std::vector<std::shared_ptr<io::FileSource>>;

// Its format is that of --from, or else is told by its content or by `name`. It adds to any `data_files` once it has
// parsed the header. The arguments must outlive it.
EntryReader open_reader(const Command& command, const Task& task, io::FileSource& input, const std::string& name,
                        DataFiles* data_files = nullptr);

// From now on the reader gives what --box and the clean-ups make of its file.
void apply_steps(const Command& command, EntryReader& reader);

io::FileSink open_standard_output();

// A new file, which appears whole at `commit` or not at all; or standard output, a device or a FIFO, which are written
// as they are. Never the input.
class Output {
 public:
  Output(const Command& command, const Task& task, const io::FileSource& input, const DataFiles& data_files = {});

  io::FileSink& sink() { return sink_; }
  bool is_new_file() const { return new_file_.has_value(); }

  // For a file that holds more than one input.
  void restrict_to(const io::FileSource& other_input);

  // These two in order, after the last write.
  void finish() { sink_.finish(); }
  void commit();

 private:
  io::FileSink open(const Command& command, const Task& task, const DataFiles& data_files);

  const io::FileSource* input_;
  std::optional<io::NewFile> new_file_;
  io::FileSink sink_;
};

}  // namespace streak::app
