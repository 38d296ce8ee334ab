#pragma once

#include <deque>

#include "archives.hpp"
#include "io/spool.hpp"

namespace streak::app {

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
