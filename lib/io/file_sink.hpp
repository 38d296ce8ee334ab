#pragma once

#include <string>
#include <vector>

#include <streak/error.hpp>

#include "io/descriptor.hpp"
#include "io/sink.hpp"

namespace streak::io {

// The reader of a pipe has gone. Only a process that ignores SIGPIPE lives to see this.
class ClosedPipe : public Error {
 public:
  using Error::Error;
};

// Writes to an open file, device or pipe.
class FileSink final : public Sink {
 public:
  FileSink(Descriptor file, std::string name, bool is_new_file = false)
      : file_{std::move(file)}, name_{std::move(name)}, is_new_file_{is_new_file} {}

  // From now on, long runs of zeros become holes. Does nothing unless the writes go to the end of a regular file:
  // anywhere else, old bytes would show through.
  void make_holes();

  // For a file that nobody sees before `finish`: a small one then takes one system call.
  void buffer_small_writes();

  void write(ByteView bytes) override;
  bool write_repeated(ByteView pattern, uint64_t size) override;

  // Throws ClosedPipe now if the next write would.
  void check_for_reader() const;

  // After the last write. Also reports the errors that a network file system keeps back until a close.
  void finish();

  // Both are for bytes that have been written to a new file.
  void overwrite(uint64_t offset, ByteView bytes);
  void read_back(uint64_t offset, std::span<std::byte> out);
  bool is_new_file() const { return is_new_file_; }

  const Descriptor& file() const { return file_; }
  const std::string& name() const { return name_; }

 private:
  void write_data(ByteView bytes);
  void flush();
  void write_buffer();
  void write_now(ByteView bytes);
  off_t pass_hole();
  void wait_until_writable() const;
  [[noreturn]] void fail_to_write() const;

  Descriptor file_;
  std::string name_;
  bool is_new_file_;
  std::vector<std::byte> buffer_;  // Never past its capacity, and before the open hole.
  bool makes_holes_ = false;
  uint64_t position_ = 0;  // With the open hole. Right only if it makes holes.
  uint64_t open_hole_ = 0;
};

}  // namespace streak::io
