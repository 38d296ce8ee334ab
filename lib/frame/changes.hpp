// Bit masks over a block of 64 bytes, in which bit i stands for byte i.
#pragma once

#include <bit>
#include <cstring>

#include "frame/limits.hpp"

namespace streak {

static_assert(std::endian::native == std::endian::little, "masks, lengths and checks are read as little-endian words");

inline constexpr size_t block_bytes = 64;

// The last byte of each item that ends in the block, if one starts at byte `phase`.
constexpr uint64_t item_ends(size_t width, size_t phase = 0) {
  uint64_t ends = 0;
  for (size_t end = (phase + width - 1) % width; end < block_bytes; end += width) ends |= uint64_t{1} << end;
  return ends;
}

// The `ends` of the items in which any bit of `changed` is set: the addition carries such a bit up to its item's end.
constexpr uint64_t changed_items(uint64_t changed, uint64_t ends) {
  return (((changed & ~ends) + ~ends) | changed) & ends;
}

inline uint64_t load_word(const std::byte* from) {
  uint64_t word = 0;
  std::memcpy(&word, from, sizeof word);
  return word;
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
