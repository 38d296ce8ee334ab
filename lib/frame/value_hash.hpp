#pragma once

#include <algorithm>
#include <bit>
#include <cstring>

#include "frame/limits.hpp"

namespace streak {

// Spreads each bit of `word` over the high bits of the result.
constexpr uint64_t scramble(uint64_t word) { return word * 0x9E3779B97F4A7C15; }

// Its high bits are the good ones.
template <size_t Width>
uint64_t value_hash(const std::byte* value) {
  uint64_t low = 0;
  std::memcpy(&low, value, std::min<size_t>(Width, 8));
  if constexpr (Width > 8) {
    uint64_t high = 0;
    std::memcpy(&high, value + 8, Width - 8);
    low ^= std::rotl(scramble(high), 32);
  }
  if constexpr (Width > 4) low ^= low >> 32;
  return scramble(low);
}

}  // namespace streak
