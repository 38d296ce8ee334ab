// Tuning, apart from the algorithms. No result depends on these numbers. They were measured on Hopper.
#pragma once

#include <cstddef>

#include <streak/device/arithmetic.cuh>
#include <streak/device/bits.cuh>

namespace streak::device::detail {

// The most that every GPU from sm_75 on can hold at once, and which leaves a thread 64 registers.
inline constexpr int threads_per_multiprocessor = 1024;

// How far ahead of its own tile a block prefetches.
inline constexpr int prefetch_bytes = 4 << 20;

template <int count_bytes, int staged_bytes, int item_bytes>
struct ExpandPolicy {
  static constexpr int threads = 256;
  static constexpr int blocks_per_multiprocessor = 4;
  static constexpr int runs_per_thread = greater(count_bytes, staged_bytes) <= 4 ? 16 : 8;
  static constexpr int tile_runs = threads * runs_per_thread;
  static constexpr int prefetch_tiles = prefetch_bytes / (tile_runs * (count_bytes + staged_bytes));

  // A tile with more output than this is heavy: all blocks share it.
  static constexpr int light_items = (256 << 10) / item_bytes;
  static constexpr int min_share_items = (16 << 10) / item_bytes;
  static constexpr int max_share_items = (256 << 10) / item_bytes;
};

// The items that a thread compares in one go: at most a word of head flags. If it can be, the group is whole vectors,
// and not a multiple of four of them, so that neighbouring threads read different banks. Else, words.
constexpr int group_items_for(int item_bytes) {
  const int most = clamp(line_bytes / item_bytes, 1, 32);
  for (int items = most; items > 0; --items) {
    const int bytes = items * item_bytes;
    if (bytes % vector_bytes == 0 && bytes % (4 * vector_bytes) != 0) return items;
  }
  return most < word_bytes ? most : most / word_bytes * word_bytes;
}

template <int item_bytes>
struct EncodePolicy {
  static constexpr int threads = 256;
  static constexpr int blocks_per_multiprocessor = 5;
  static constexpr int group_items = group_items_for(item_bytes);
  static constexpr int max_rounds = greater(line_bytes / (group_items * item_bytes), 1);  // Groups a thread.
  static constexpr int listed_heads = 512;                                                // By a warp at once.
  static constexpr int prefetch_items = prefetch_bytes / item_bytes;

  // Small inputs get fewer rounds, and so smaller tiles, until there are this many.
  static constexpr int enough_tiles = 512;
};

}  // namespace streak::device::detail
