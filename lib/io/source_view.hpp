#pragma once

#include <algorithm>

#include "io/source.hpp"

namespace streak::io {

// A position of its own in a source of known size, so that many can read that at once.
class SourceView final : public Source {
 public:
  explicit SourceView(const Source& whole) : whole_{&whole}, size_{whole.size().value_or(0)} {}

  Claim claim(std::span<std::byte> room) override {
    const uint64_t offset = claimed_;
    return {.offset = offset, .size = skip(room.size())};
  }

  uint64_t skip(uint64_t size) override {
    const uint64_t skipped = std::min(size, size_ - claimed_);
    claimed_ += skipped;
    return skipped;
  }

  std::span<const std::byte> fetch(const Claim& claim, std::span<std::byte> room) const override {
    return whole_->fetch(claim, room);
  }
  std::optional<uint64_t> size() const override { return size_; }

 private:
  const Source* whole_;
  uint64_t size_;
  uint64_t claimed_ = 0;
};

}  // namespace streak::io
