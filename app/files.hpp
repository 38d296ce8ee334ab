// Opening the command's inputs and outputs, by the rules that keep data safe.
#pragma once

#include "command.hpp"
#include "io/file_sink.hpp"
#include "io/file_source.hpp"
#include "io/new_file.hpp"

namespace streak::app {

io::FileSource open_input(const std::string& name);

// Refuses a terminal, unless forced: nobody types .strk data.
io::FileSource open_encoded_input(const std::string& name, bool force);

io::FileSink open_standard_output();

// A new file, which appears whole at `commit` or not at all; or standard output, a device or a FIFO, which are written
// as they are. Never the input.
class Output {
 public:
  // `original` is the input's name.
  Output(const std::string& name, const std::string& original, const io::FileSource& input, bool force);

  io::FileSink& sink() { return sink_; }
  void commit();

 private:
  io::FileSink open(const std::string& name, const struct stat& input, bool force);

  std::optional<struct stat> attributes_;  // To be carried over.
  std::optional<io::NewFile> new_file_;
  io::FileSink sink_;
};

}  // namespace streak::app
