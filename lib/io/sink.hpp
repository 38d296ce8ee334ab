// The sinks that are not files.
#pragma once

#include "io/source.hpp"
#include "support/buffer.hpp"

namespace streak::io {

// Each throws if `size` bytes at `offset` would pass the end.
void check_limit(uint64_t offset, uint64_t size, uint64_t limit);
void check_fit(uint64_t offset, uint64_t size, size_t capacity);

class NullSink final : public Sink {
 public:
  void write(ByteView /*bytes*/) override {}
  bool write_repeated(ByteView /*pattern*/, uint64_t /*size*/) override { return true; }
};

class VectorSink final : public Sink {
 public:
  explicit VectorSink(std::vector<std::byte>& out) : out_{&out} {}

  void write(ByteView bytes) override { out_->insert(out_->end(), bytes.begin(), bytes.end()); }

 private:
  std::vector<std::byte>* out_;
};

// Fills a buffer of fixed size, and throws rather than pass its end.
class SpanSink final : public Sink {
 public:
  explicit SpanSink(std::span<std::byte> buffer) : buffer_{buffer} {}

  void write(ByteView bytes) override { copy_into(reserve(bytes.size()), bytes); }
  ByteView buffer() const { return buffer_; }
  // Counts the next `size` bytes as written, for any thread to fill later.
  std::span<std::byte> reserve(size_t size);

 private:
  std::span<std::byte> buffer_;
  size_t written_ = 0;
};

// Throws rather than give another sink more than `limit` bytes.
class LimitedSink final : public Sink {
 public:
  LimitedSink(Sink& inner, uint64_t limit) : inner_{&inner}, limit_{limit} {}

  uint64_t written() const { return written_; }
  void write(ByteView bytes) override;
  bool write_repeated(ByteView pattern, uint64_t size) override;

 private:
  Sink* inner_;
  uint64_t limit_;
  uint64_t written_ = 0;
};

// Throws unless it is given just what a source holds.
class ComparingSink final : public Sink {
 public:
  explicit ComparingSink(Source& expected) : expected_{expected} {}

  void write(ByteView bytes) override;
  bool write_repeated(ByteView pattern, uint64_t size) override;
  // After the last write.
  void finish();

 private:
  ByteView read_expected(uint64_t most);

  SourceCursor expected_;
  Buffer buffer_;
};

}  // namespace streak::io
