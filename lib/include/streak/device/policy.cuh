// Tuning, apart from the algorithms. No result depends on these numbers. They were measured on Hopper.
#pragma once

#include <cstdint>

#include <streak/device/arithmetic.cuh>
#include <streak/device/bits.cuh>
#include <streak/device/warp.cuh>

namespace streak::device::detail {

// How far ahead of its own tile a block prefetches.
inline constexpr int prefetch_bytes = 4 << 20;

// For __launch_bounds__, which must not ask for more threads than a multiprocessor holds.
template <class Policy>
inline constexpr int resident_blocks =
#if __CUDA_ARCH__ == 750
    lesser(Policy::blocks_per_multiprocessor, 1024 / Policy::threads);
#else
    Policy::blocks_per_multiprocessor;
#endif

template <int count_bytes, int staged_bytes, int item_bytes>
struct ExpandPolicy {
  static constexpr int threads = 256;
  static constexpr int blocks_per_multiprocessor = 4;
  // As many as fit in registers. Items that do not divide a word need more of those.
  static constexpr int runs_per_thread = count_bytes <= word_bytes && word_bytes % item_bytes == 0 ? 16 : 8;
  static constexpr int tile_runs = threads * runs_per_thread;
  static constexpr int prefetch_tiles = prefetch_bytes / (tile_runs * (count_bytes + staged_bytes));

  // A tile with more output than the limit is heavy: all blocks share it. Sharing costs a second read and some
  // microseconds, and repays them sooner if there are few tiles.
  static constexpr int min_light_items = (128 << 10) / item_bytes;
  static constexpr int max_light_items = (1280 << 10) / item_bytes;
  static constexpr int light_limit(int64_t tiles) {
    return static_cast<int>(clamp(tiles * 2048 / item_bytes, min_light_items, max_light_items));
  }

  static constexpr int min_share_items = (32 << 10) / item_bytes;
  static constexpr int max_share_items = (256 << 10) / item_bytes;
};

// A lane's part of a slice is a few rounds of one group of items each.
inline constexpr int lane_bytes = 144;

constexpr int rounds_for(int group_bytes) { return clamp(lane_bytes / group_bytes, 1, 4); }

// The items that a lane compares in one go, at most a word of head flags. Best are whole vectors, but not a multiple
// of four of them, so that neighbouring lanes read different banks: of those, the group that makes the largest slice.
// Next best are whole words.
constexpr int group_items_for(int item_bytes) {
  const int most = clamp(lane_bytes / item_bytes, 1, 32);
  const auto lane_items = [&](int items) { return items == 0 ? 0 : items * rounds_for(items * item_bytes); };
  int best = 0;
  for (int items = most; items > 0; --items) {
    const int bytes = items * item_bytes;
    const bool spread = bytes % vector_bytes == 0 && bytes % (4 * vector_bytes) != 0;
    if (spread && lane_items(items) > lane_items(best)) best = items;
  }
  if (best > 0) return best;
  return most < word_bytes ? most : most / word_bytes * word_bytes;
}

template <int item_bytes>
struct EncodePolicy {
  static constexpr int workers = 7;
  static constexpr int threads = (1 + workers) * warp_threads;  // With the scout.
  static constexpr int blocks_per_multiprocessor = 5;
  static constexpr int group_items = group_items_for(item_bytes);
  static constexpr int rounds = rounds_for(group_items * item_bytes);
  // A worker's list gets what its slice leaves of this. Five such blocks fill Hopper's shared memory.
  static constexpr int worker_bytes = 6272;
  static constexpr int list_bytes = worker_bytes - rounds * warp_threads * group_items * item_bytes;
  static constexpr int prefetch_items = 2 * prefetch_bytes / item_bytes;  // Ahead of a dense tile.

  // Small inputs get smaller tiles, until there are this many. Groups shrink in steps that keep them aligned.
  static constexpr int enough_tiles = 256;
  static constexpr int group_step = vector_bytes / access_bytes<item_bytes>;
};

}  // namespace streak::device::detail
