#pragma once

#include <array>

#include "frame/limits.hpp"

namespace streak {

// A pattern of up to `max_width` bytes, repeated, and cut off after `size` bytes.
class Fill {
 public:
  // Keeps the shortest period of `pattern`, so that equal data makes equal fills at any width.
  Fill(ByteView pattern, uint64_t size);

  ByteView pattern() const { return ByteView{pattern_}.first(width_); }
  uint64_t size() const { return size_; }

  Fill part(uint64_t start, uint64_t size) const;

  // Grows by `next` if that carries on the same pattern.
  bool absorb(const Fill& next);

 private:
  std::array<std::byte, max_width> pattern_{};
  size_t width_ = 1;
  uint64_t size_;
};

// Covers `out` with `pattern`, of which the last copy may be cut short.
void repeat_into(std::span<std::byte> out, ByteView pattern);

}  // namespace streak
