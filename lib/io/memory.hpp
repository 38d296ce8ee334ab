// Sources and sinks over memory.
#pragma once

#include <vector>

#include "io/sink.hpp"
#include "io/source.hpp"

namespace streak::io {

class MemorySource final : public Source {
 public:
  explicit MemorySource(std::span<const std::byte> bytes) : bytes_{bytes} {}
  // Takes the bytes over.
  explicit MemorySource(std::vector<std::byte>&& bytes) : owned_{std::move(bytes)}, bytes_{owned_} {}
  MemorySource(const MemorySource&) = delete;
  MemorySource& operator=(const MemorySource&) = delete;

  Claim claim(std::span<std::byte> room) override;
  uint64_t skip(uint64_t size) override;
  std::span<const std::byte> fetch(const Claim& claim, std::span<std::byte> room) const override;
  std::optional<uint64_t> size() const override { return bytes_.size(); }

 private:
  std::vector<std::byte> owned_;
  std::span<const std::byte> bytes_;
  size_t claimed_ = 0;
};

// Throws if `size` bytes at `offset` would pass the end of a buffer.
void check_fit(uint64_t offset, uint64_t size, size_t buffer_size);

// Fills a buffer of fixed size, and throws rather than pass its end.
class SpanSink final : public Sink {
 public:
  explicit SpanSink(std::span<std::byte> buffer) : buffer_{buffer} {}

  void write(std::span<const std::byte> bytes) override;
  std::span<std::byte> place(uint64_t offset, uint64_t size) const override;
  std::span<std::byte> book(size_t size) override;

 private:
  std::span<std::byte> buffer_;
  size_t written_ = 0;
};

class VectorSink final : public Sink {
 public:
  explicit VectorSink(std::vector<std::byte>& out) : out_{&out} {}

  void write(std::span<const std::byte> bytes) override { out_->insert(out_->end(), bytes.begin(), bytes.end()); }

 private:
  std::vector<std::byte>* out_;
};

}  // namespace streak::io
