// Zip files, as inputs and as the output.
#pragma once

#include <mutex>

#include <streak/archive.hpp>

#include "output.hpp"

namespace streak::app {

// The last few stay open, for their other members. Any thread may call it.
Archive open_archive(const std::string& name);

// It gets only the rights that all the inputs give.
class ArchiveOutput {
 public:
  ArchiveOutput(const Command& command, const Task& first);

  // From any thread.
  void add_input(const io::FileSource& input);

  void add(const NewMember& member) { writer_.add(member.path, *member.bytes); }
  void commit();

 private:
  io::FileSource first_input_;
  Output output_;
  ArchiveWriter writer_;
  std::mutex rights_mutex_;
};

}  // namespace streak::app
