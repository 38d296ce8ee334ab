#include "frame/fill.hpp"

#include <algorithm>
#include <cstring>

namespace streak {
namespace {

bool has_period(ByteView pattern, size_t period) {
  return pattern.size() % period == 0 &&
         std::ranges::equal(pattern.subspan(period), pattern.first(pattern.size() - period));
}

}  // namespace

Fill::Fill(ByteView pattern, uint64_t size) : size_{size} {
  while (!has_period(pattern, width_)) ++width_;
  std::ranges::copy(pattern.first(width_), pattern_.begin());
}

Fill Fill::part(uint64_t start, uint64_t size) const {
  Fill part = *this;
  part.size_ = size;
  for (size_t i = 0; i < width_; ++i) part.pattern_[i] = pattern_[(start + i) % width_];
  return part;
}

bool Fill::absorb(const Fill& next) {
  if (next.width_ != width_) return false;
  for (size_t i = 0; i < width_; ++i) {
    if (next.pattern_[i] != pattern_[(size_ + i) % width_]) return false;
  }
  size_ += next.size_;
  return true;
}

void repeat_into(std::span<std::byte> out, ByteView pattern) {
  if (has_period(pattern, 1)) {
    std::memset(out.data(), std::to_integer<int>(pattern[0]), out.size());
    return;
  }
  size_t done = std::min(pattern.size(), out.size());
  std::copy_n(pattern.begin(), done, out.begin());
  // The copied block doubles only while it fits the first-level cache.
  for (size_t block = done; done < out.size(); block = block < 8 * KiB ? done : block) {
    const size_t size = std::min(block, out.size() - done);
    std::memcpy(&out[done], out.data(), size);
    done += size;
  }
}

}  // namespace streak
