// Creates outputs.
#pragma once

#include <deque>

#include "files.hpp"
#include "io/new_file.hpp"
#include "io/temporary_file.hpp"

namespace streak::app {

io::FileSink open_standard_output();

// A new file, which appears whole at `commit` or not at all; or standard output, a device or a FIFO, which are written
// as they are. Never the input.
class Output {
 public:
  Output(const Command& command, const Task& task, const io::FileSource& input, const DataFiles& data_files = {});

  io::FileSink& sink() { return sink_; }
  bool is_new_file() const { return new_file_.has_value(); }

  // For a file that holds more than one input. It must not be that one, and gets no right which that one lacks.
  void add_input(const io::FileSource& other);

  // These two in order, after the last write.
  void finish() { sink_.finish(); }
  void commit();

 private:
  io::FileSink open(const Command& command, const Task& task);

  const io::FileSource* input_;
  std::optional<io::NewFile> new_file_;
  io::FileSink sink_;
};

// A file that is to be a member.
struct NewMember {
  std::string path;
  std::unique_ptr<io::Source> bytes;
};

// The files that one input makes beside its output, or in its place: new files, or else members for a zip.
class OutputSet {
 public:
  // The arguments must outlive it.
  OutputSet(const Command& command, Task task, const io::FileSource& input, const DataFiles& data_files)
      : command_{&command}, task_{std::move(task)}, input_{&input}, data_files_{&data_files} {}

  // It lasts until `commit`.
  io::Sink& create(const std::string& name);
  // Completes the files so far, the last first: a header's data file is there before the header is.
  void commit();

  std::vector<NewMember> members;

 private:
  const Command* command_;
  Task task_;
  const io::FileSource* input_;
  const DataFiles* data_files_;
  std::deque<Output> files_;
  std::deque<std::pair<std::string, io::Spool>> spools_;
};

}  // namespace streak::app
