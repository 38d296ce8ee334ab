#pragma once

#include "formats/entry_collector.hpp"

class streak::EntryReader::State {
 public:
  State(io::Source& source, std::string name, const FormatOptions& options);
  State(std::unique_ptr<io::Source> source, std::string name, const FormatOptions& options);

  const std::string& name() const { return name_; }
  // It is opened by the first of these two. The second is for reading it all, and throws if that has begun.
  formats::InputFile& file();
  formats::InputFile& take_file();

 private:
  friend EntryReader;

  std::unique_ptr<io::Source> owned_;
  io::Source* source_;
  std::string name_;
  FormatOptions settings_;
  const formats::Format* format_;
  std::unique_ptr<formats::InputFile> file_;
  bool is_opened_ = false;
  bool is_taken_ = false;

  bool gives_entries_ = false;
  size_t next_mask_ = 0;
  formats::Collected collected_;
};
