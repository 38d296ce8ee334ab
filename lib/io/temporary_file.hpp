// Nameless files in TMPDIR, and sinks that keep their bytes there.
#pragma once

#include <memory>

#include "io/file_sink.hpp"

namespace streak::io {

FileSink make_temporary_file();

// Bytes that are written now and read later. Past a few MiB they lie in a nameless file in TMPDIR.
class Spool final : public Sink {
 public:
  void write(ByteView bytes) override;
  // After the last write.
  std::unique_ptr<Source> finish();

 private:
  std::vector<std::byte> memory_;
  std::optional<FileSink> file_;
};

// For a file some of whose bytes are known only later. Unless the sink is a new file, the bytes go by way of a nameless
// one in TMPDIR.
class RewritableSink final : public Sink {
 public:
  explicit RewritableSink(Sink& inner);

  void write(ByteView bytes) override { file_->write(bytes); }
  bool write_repeated(ByteView pattern, uint64_t size) override { return file_->write_repeated(pattern, size); }

  // Both are for bytes that have been written.
  void overwrite(uint64_t offset, ByteView bytes) { file_->overwrite(offset, bytes); }
  void read(uint64_t offset, std::span<std::byte> out) { file_->read_back(offset, out); }

  // After the last write.
  void finish();

 private:
  Sink* inner_;
  std::optional<FileSink> temporary_;
  FileSink* file_;
};

}  // namespace streak::io
