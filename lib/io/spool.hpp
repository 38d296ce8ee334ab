#pragma once

#include <memory>

#include "io/file_sink.hpp"

namespace streak::io {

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

}  // namespace streak::io
