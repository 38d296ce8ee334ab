// Helpers for loops over items of any width.
#pragma once

#include <cstring>
#include <type_traits>

#include "support/limits.hpp"

namespace streak {

// Calls `action` with `width` as a compile-time constant.
template <size_t Candidate = 1, class Action>
decltype(auto) by_width(size_t width, const Action& action) {
  if constexpr (Candidate < max_width) {
    if (width != Candidate) return by_width<Candidate + 1>(width, action);
  }
  return action(std::integral_constant<size_t, Candidate>{});
}

// The same for the size of a dtype's item, which is a power of two up to 32.
template <size_t Candidate = 1, class Action>
void by_item_size(size_t size, const Action& action) {
  if constexpr (Candidate < 32) {
    if (size != Candidate) return by_item_size<2 * Candidate>(size, action);
  }
  action(std::integral_constant<size_t, Candidate>{});
}

// Without a call to memcpy.
inline void copy_item(const std::byte* from, size_t size, std::byte* to) {
  by_item_size(size, [&](auto constant) { std::memcpy(to, from, constant); });
}

// Spreads each bit of `word` over the high bits of the result.
constexpr uint64_t scramble(uint64_t word) { return word * 0x9E3779B97F4A7C15; }

// Of a value, given as its bytes 0 to 7 and 8 to 15. Its high bits are the good ones.
constexpr uint64_t value_hash(uint64_t low, uint64_t high) {
  low ^= scramble(high) << 32 | scramble(high) >> 32;
  return scramble(low ^ low >> 32);
}

template <size_t Width>
uint64_t value_hash(const std::byte* value) {
  uint64_t low = 0;
  uint64_t high = 0;  // NOLINT(misc-const-correctness): constant only for some widths.
  std::memcpy(&low, value, std::min<size_t>(Width, 8));
  if constexpr (Width > 8) std::memcpy(&high, value + 8, Width - 8);
  return value_hash(low, high);
}

// The masks below cover a block of this size. Bit i stands for byte i.
inline constexpr size_t block_bytes = 64;

// The last byte of each item that ends in the block, if one starts at byte `phase`.
constexpr uint64_t item_ends(size_t width, size_t phase = 0) {
  uint64_t ends = uint64_t{1} << (phase + width - 1) % width;
  for (size_t distance = width; distance < block_bytes; distance *= 2) ends |= ends << distance;
  return ends;
}

// The `ends` of the items in which any bit of `changed` is set: the addition carries such a bit up to its item's end.
constexpr uint64_t changed_items(uint64_t changed, uint64_t ends) {
  return (((changed & ~ends) + ~ends) | changed) & ends;
}

// The bytes that are not zero, of a block that `word_at(offset)` gives eight bytes at a time.
template <class WordAt>
uint64_t nonzero_bytes(const WordAt& word_at) {
  constexpr uint64_t byte_tops = item_ends(8);
  constexpr uint64_t gather_tops = 0x0002040810204081;  // Moves the eight top bits into the highest byte.
  uint64_t bits = 0;
  for (size_t at = 0; at < block_bytes; at += 8) {
    bits |= (changed_items(word_at(at), byte_tops) * gather_tops >> 56) << at;
  }
  return bits;
}

}  // namespace streak
