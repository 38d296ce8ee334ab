// Turns scatter into gather: says in constant time which run covers any position of a window of output.
#pragma once

#include <cub/block/block_scan.cuh>

#include <cstdint>
#include <type_traits>

#include <streak/device/arithmetic.cuh>
#include <streak/device/tile_runs.cuh>

namespace streak::device::detail {

// The runs from one position to the next multiple of `max_pack_items`.
struct Cover {
  int slot;        // Of the run at that position.
  uint32_t heads;  // For k > 0, bit k says that the next live run begins k positions on.
};

inline constexpr int max_pack_items = 16;

// A bit for each position at which a live run begins, with ranks: a position's slot is the heads up to it, less one.
template <int threads>
class HeadMap {
  static constexpr int positions_per_thread = 8 * sizeof(uint4);
  using Scan = cub::BlockScan<uint32_t, threads, cub::BLOCK_SCAN_WARP_SCANS>;

 public:
  static constexpr int positions = threads * positions_per_thread;

  struct Storage {
    uint4 marks[threads];  // Zero between builds.
    // For each 16 positions: their marks, and in the upper half the number of heads before them.
    alignas(uint4) uint32_t entries[positions / max_pack_items];
    Scan::TempStorage scan;
  };

  // A barrier must come before the first build.
  __device__ explicit HeadMap(Storage& storage) : storage_{storage} { storage_.marks[thread_index()] = {}; }

  // Maps positions [0, size) of a window in which the tile starts at `tile_start`, which may be negative. Ends with a
  // barrier, and holds others before it overwrites the last map.
  template <class Runs, class Position>
  __device__ void build(const Runs& runs, Position tile_start, int size) {
    const int earlier_heads = mark(runs, tile_start, size);
    __syncthreads();
    rank(earlier_heads);
    __syncthreads();
  }

  __device__ Cover cover(uint32_t position) const {
    const uint32_t entry = storage_.entries[position / max_pack_items];
    const uint32_t bit = position % max_pack_items;
    return {static_cast<int>(entry >> 16) + __popc(entry << (31 - bit)) - 1, entry >> bit};
  }

 private:
  // Returns how many of this thread's heads lie before the window.
  template <class Runs, class Position>
  __device__ int mark(const Runs& runs, Position tile_start, int size) {
    if (tile_start + static_cast<Position>(runs.end()) <= 0 || runs.live_runs() == 0) return runs.live_runs();
    if (tile_start + static_cast<Position>(runs.begin()) >= size) return 0;
    auto* const words = reinterpret_cast<uint32_t*>(storage_.marks);
    int earlier_heads = 0;
    // No branches: a head outside the window sets no bit, and an empty run sets the bit of the next live one.
    runs.for_each(tile_start, [&](Run<Position> run) {
      const uint32_t inside =
          static_cast<std::make_unsigned_t<Position>>(run.start) < static_cast<uint32_t>(size) ? 1 : 0;
      const uint32_t position = static_cast<uint32_t>(run.start) % positions;
      atomicOr(&words[position / 32], inside << position % 32);
      earlier_heads += run.live && run.start < 0 ? 1 : 0;
    });
    return earlier_heads;
  }

  __device__ void rank(int earlier_heads) {
    const uint4 marks = storage_.marks[thread_index()];
    storage_.marks[thread_index()] = {};
    const uint32_t words[] = {marks.x, marks.y, marks.z, marks.w};
    uint32_t heads = 0;
    for (const uint32_t word : words) heads += __popc(word);

    // One scan serves twice: the upper half adds up the heads before the window.
    uint32_t before = 0;
    uint32_t all = 0;
    Scan{storage_.scan}.ExclusiveSum(earlier_heads << 16 | heads, before, all);
    uint32_t rank = (all >> 16) + (before & 0xFFFF);

    uint32_t* entry = &storage_.entries[thread_index() * (positions_per_thread / max_pack_items)];
    for (const uint32_t word : words) {
      for (const uint32_t half : {word & 0xFFFF, word >> 16}) {
        *entry++ = rank << 16 | half;
        rank += __popc(half);
      }
    }
  }

  Storage& storage_;
};

}  // namespace streak::device::detail
