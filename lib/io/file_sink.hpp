#pragma once

#include <string>

#include "io/descriptor.hpp"
#include "io/sink.hpp"

namespace streak::io {

// Writes to an open file, device or pipe.
class FileSink final : public Sink {
 public:
  FileSink(Descriptor file, std::string name);

  void write(std::span<const std::byte> bytes) override;

  // Reports the write errors that a network file system keeps back until a close.
  void flush() const;

  const Descriptor& file() const { return file_; }
  const std::string& name() const { return name_; }

 private:
  void wait_for_room() const;

  Descriptor file_;
  std::string name_;
};

}  // namespace streak::io
