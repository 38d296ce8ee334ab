#pragma once

#include "io/sink.hpp"

namespace streak::io {

// Throws if `size` bytes at `offset` would pass the limit.
void check_limit(uint64_t offset, uint64_t size, uint64_t limit);

// Throws rather than give another sink more than `limit` bytes.
class LimitedSink final : public Sink {
 public:
  LimitedSink(Sink& inner, uint64_t limit) : inner_{&inner}, limit_{limit} {}

  void write(std::span<const std::byte> bytes) override;
  bool take_repeated(std::span<const std::byte> pattern, uint64_t total) override;
  // Also throws, so that a frame past the limit is not even made.
  std::span<std::byte> place(uint64_t offset, uint64_t size) const override;

 private:
  Sink* inner_;
  uint64_t limit_;
  uint64_t written_ = 0;
};

}  // namespace streak::io
