#pragma once

#include "io/file_sink.hpp"

namespace streak::io {

// A nameless one in TMPDIR.
FileSink make_temporary_file();

// For a file whose header is known only at its end. Unless the sink is a new file, the bytes go by way of a nameless
// one in TMPDIR.
class RewritableSink final : public Sink {
 public:
  explicit RewritableSink(Sink& inner);

  void write(ByteView bytes) override { file_->write(bytes); }
  bool write_repeated(ByteView pattern, uint64_t size) override { return file_->write_repeated(pattern, size); }

  // After the last write: puts the header over the first bytes.
  void finish(ByteView header);

 private:
  Sink* inner_;
  std::optional<FileSink> temporary_;
  FileSink* file_;
};

}  // namespace streak::io
