#pragma once

#include "command.hpp"
#include "format/foreign/reader.hpp"
#include "format/strk/salvager.hpp"
#include "format/strk/workshop.hpp"
#include "io/file_source.hpp"
#include "task.hpp"

namespace streak::app {

// By --from, else by its content or its name.
const Format& format_of(const Command& command, const Task& task, io::FileSource& input);

// An input, with the reader for its format.
class Reading {
 public:
  // A .strk file needs the workshop.
  Reading(const Command& command, const Format& format, io::FileSource& input,
          std::shared_ptr<strk::Workshop> workshop = {});

  io::FileSource& input() const { return *input_; }
  const Format& format() const { return *format_; }
  // Null for plain bytes.
  format::Reader* reader() const { return reader_.get(); }

  std::span<const foreign::Array> arrays() const {
    return foreign_ ? foreign_->arrays() : std::span<const foreign::Array>{};
  }
  std::span<const std::string> warnings() const {
    return foreign_ ? foreign_->warnings() : std::span<const std::string>{};
  }

  // What --salvage has found wrong, once all is read.
  std::vector<std::string> damage() const;

  // If it can be told ahead.
  std::optional<uint64_t> plain_size() const;

 private:
  io::FileSource* input_;
  const Format* format_;
  std::unique_ptr<format::Reader> reader_;
  // The same reader, if it is of that kind.
  const foreign::Reader* foreign_ = nullptr;
  const strk::Salvager* salvager_ = nullptr;
};

}  // namespace streak::app
