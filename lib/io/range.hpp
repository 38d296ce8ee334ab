#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>

namespace streak::io {

inline constexpr uint64_t no_limit = std::numeric_limits<uint64_t>::max();

// Whether `size` bytes at `offset` end within `limit`. No sum is taken, since one could wrap.
constexpr bool fits(uint64_t offset, uint64_t size, uint64_t limit) {
  return offset <= limit && size <= limit - offset;
}

// Some of the plain bytes. It may pass their end, but not start after it.
struct Range {
  uint64_t start = 0;
  uint64_t length = no_limit;

  bool operator==(const Range&) const = default;

  uint64_t end() const { return start + std::min(length, no_limit - start); }
  // How many of `size` bytes it holds.
  uint64_t size_within(uint64_t size) const { return std::min(end(), size) - std::min(start, size); }
  // Throws if it starts after `size`.
  void check_against(uint64_t size) const;
};

}  // namespace streak::io
