// A block of a GPU has a tile, and each thread eight runs in a row. So a thread has one byte of each of its group's
// planes.
#pragma once

#include "codec/bitpacked/format.hpp"
#include "support/thread_block.cuh"

namespace streak::codec::bitpacked {

inline constexpr uint32_t runs_per_thread = 8;
inline constexpr uint32_t group_threads = group_runs / runs_per_thread;
static_assert(tile_runs == runs_per_thread * ThreadBlock::size);

using Numbers = std::array<uint32_t, runs_per_thread>;

__device__ inline uint32_t own_group() { return ThreadBlock::rank() / group_threads; }
__device__ inline uint32_t rank_in_group() { return ThreadBlock::rank() % group_threads; }

// Each thread gives its group's part, and gets the sum over the groups before.
template <class T>
__device__ ThreadBlock::Scanned<T> scan_groups(T part) {
  return ThreadBlock::scan<T>(rank_in_group() == group_threads - 1 ? part : 0);
}

// Bit i of byte j becomes bit j of byte i.
constexpr uint64_t transposed(uint64_t bits) {
  // The first two steps stay within each half.
  const auto swap = [](uint32_t half, uint32_t distance, uint32_t lower) {
    const uint32_t differences = (half ^ half >> distance) & lower;
    return half ^ differences ^ differences << distance;
  };
  const uint32_t low = swap(swap(static_cast<uint32_t>(bits), 7, 0x00AA00AA), 14, 0x0000CCCC);
  const uint32_t high = swap(swap(static_cast<uint32_t>(bits >> 32), 7, 0x00AA00AA), 14, 0x0000CCCC);
  constexpr uint32_t nibbles = 0x0F0F0F0F;
  return uint64_t{(high & ~nibbles) | (low >> 4 & nibbles)} << 32 | (low & nibbles) | (high << 4 & ~nibbles);
}

// A byte of each number, from this bit on.
__device__ inline uint64_t gather_bytes(const Numbers& numbers, uint32_t shift) {
  const uint32_t pick = 0x40 + shift / 8 * 0x11;
  const auto four = [&](uint32_t at) {
    return __byte_perm(__byte_perm(numbers[at], numbers[at + 1], pick),
                       __byte_perm(numbers[at + 2], numbers[at + 3], pick), 0x5410);
  };
  return uint64_t{four(4)} << 32 | four(0);
}

// Both are for the planes of the bits that are set in `kept`, and move `planes` past them.
__device__ inline void put_planes(const Numbers& numbers, uint32_t kept, std::byte*& planes) {
  for (uint32_t shift = 0; kept != 0; shift += 8, kept >>= 8) {
    if (kept % 256 == 0) continue;
    const uint64_t bytes = transposed(gather_bytes(numbers, shift));
    unrolled<8>([&](uint32_t bit) {
      if ((kept >> bit & 1) == 0) return;
      planes[rank_in_group()] = static_cast<std::byte>(bytes >> 8 * bit);
      planes += sizeof(uint32_t);
    });
  }
}

__device__ inline Numbers take_planes(const std::byte*& planes, uint32_t kept) {
  Numbers numbers{};
  for (uint32_t shift = 0; kept != 0; shift += 8, kept >>= 8) {
    if (kept % 256 == 0) continue;
    // The loads come first, so that they are under way together.
    std::array<uint32_t, 8> own;
    unrolled<8>([&](uint32_t bit) {
      own[bit] = (kept >> bit & 1) != 0 ? __ldg(reinterpret_cast<const uint8_t*>(planes) + rank_in_group()) : 0;
      planes += sizeof(uint32_t) * (kept >> bit & 1);
    });
    uint64_t bytes = 0;
    unrolled<8>([&](uint32_t bit) { bytes |= uint64_t{own[bit]} << 8 * bit; });
    bytes = transposed(bytes);
    unrolled<runs_per_thread>(
        [&](uint32_t at) { numbers[at] |= (static_cast<uint32_t>(bytes >> 8 * at) & UINT8_MAX) << shift; });
  }
  return numbers;
}

// Of the thread's first patch, in bits from the word of marks.
__device__ inline uint32_t first_patch_at(uint32_t marks, uint32_t patch_bits) {
  return 32 + patch_bits * __popc(marks & ((1U << rank_in_group() * runs_per_thread) - 1));
}

}  // namespace streak::codec::bitpacked
