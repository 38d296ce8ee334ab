// The way from any reader to any format.
#pragma once

#include "formats/format.hpp"

namespace streak::formats {

// As an EntryWriter, for any reader.
class FileWriter {
 public:
  FileWriter(io::Sink& sink, const std::string& name, const FormatOptions& options);

  io::Report add(FormatReader& input, Pass& pass);
  void finish();
  const Destination& file() const { return file_; }

 private:
  void check_open() const;

  const Format* format_;
  Destination file_;
  std::unique_ptr<FormatWriter> writer_;
  bool has_input_ = false;
  bool is_finished_ = false;
};

}  // namespace streak::formats
