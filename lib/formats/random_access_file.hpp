#pragma once

#include "formats/byte_writer.hpp"

namespace streak::formats {

// A source or a writer, as the callbacks of a C library want it: with a position, and without exceptions.
class RandomAccessFile {
 public:
  // The source has a size, and the writer allows rewriting. Either must outlive this.
  explicit RandomAccessFile(io::Source& file) : source_{&file}, source_size_{file.size().value_or(0)} {}
  explicit RandomAccessFile(ByteWriter& file) : writer_{&file} {}

  uint64_t size() const { return writer_ != nullptr ? writer_->size() : source_size_; }
  uint64_t position() const { return position_; }
  // As lseek.
  uint64_t seek(uint64_t offset, int origin);
  // Each returns how many bytes it has moved, which is 0 if it has failed.
  size_t read(void* to, size_t size) noexcept;
  size_t write(const void* from, size_t size) noexcept;

  // Once the library has returned: throws what made one of those fail.
  void rethrow();
  // From now on every write fails. A library would else complete the file as it cleans up after an error.
  void stop_writing() { writer_ = nullptr; }

 private:
  void read_source(std::span<std::byte> out);

  io::Source* source_ = nullptr;
  uint64_t source_size_ = 0;
  ByteWriter* writer_ = nullptr;
  uint64_t position_ = 0;
  std::exception_ptr failure_;

  Buffer buffer_;  // minizip reads a byte at a time.
  ByteView held_;
  uint64_t held_start_ = 0;
};

}  // namespace streak::formats
