#pragma once

#include <vector>

#include "io/sink.hpp"
#include "io/source.hpp"

namespace streak::io {

// Where they first differ, or the shorter one's size.
size_t common_prefix(std::span<const std::byte> a, std::span<const std::byte> b);

// Throws unless it is given just what a source holds.
class ComparingSink final : public Sink {
 public:
  explicit ComparingSink(Source& expected) : expected_{&expected} {}

  void write(std::span<const std::byte> bytes) override;
  bool take_repeated(std::span<const std::byte> pattern, uint64_t total) override;
  // After the last write.
  void finish();

 private:
  std::span<const std::byte> next(uint64_t most);

  Source* expected_;
  std::vector<std::byte> room_;
  uint64_t matched_ = 0;
};

}  // namespace streak::io
