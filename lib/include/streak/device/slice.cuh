// As many items as one warp holds in shared memory, and their heads.
#pragma once

#include <cub/warp/warp_scan.cuh>
#include <cuda_pipeline_primitives.h>

#include <cstdint>
#include <type_traits>

#include <streak/device/arithmetic.cuh>
#include <streak/device/bits.cuh>
#include <streak/device/block_scan.cuh>
#include <streak/device/heads.cuh>
#include <streak/device/memory.cuh>
#include <streak/device/warp.cuh>

namespace streak::device::detail {

// A slice is a few rounds, and in each round a lane has one group of items. The whole warp calls each function.
template <class Policy, class Item>
class Slice {
  // A count of heads for each round, side by side, so that one scan serves all rounds.
  using Counts = std::conditional_t<Policy::rounds <= 2, uint32_t, uint64_t>;
  using Scan = cub::WarpScan<Counts>;
  static constexpr int count_bits = 16;
  static_assert(Policy::rounds * count_bits <= 8 * sizeof(Counts));

  static constexpr int max_items = Policy::rounds * warp_threads * Policy::group_items;
  static constexpr int lead_vectors = divide_up(sizeof(Item), vector_bytes);  // They hold the item before the slice.

 public:
  struct Storage {
    Scan::TempStorage scan;
    uint4 room_for_lead[lead_vectors];
    // Bytes, since an Item need not have a constructor. Copies into anything but whole lines are split, and slow.
    alignas(line_bytes) unsigned char items[max_items * sizeof(Item)];
  };

  __device__ Slice(Storage& storage, int group_items) : storage_{storage}, group_items_{group_items} {}

  // Takes `size` items from position `first` of the input, and flags their heads. A barrier must come between
  // the last use of one slice and the next read.
  template <class InIt, class Same>
  __device__ void read(InIt in, int64_t first, int size, Same& same) {
    // The first branch is the usual case of the second. With constants, its bounds checks compile to nothing.
    if (size == max_items && first > 0) {
      load(in, first, max_items, true);
      flag(max_items, Policy::group_items, false, same);
    } else {
      if (size > 0) load(in, first, size, first > 0);
      flag(size, group_items_, first == 0, same);
    }
  }

  __device__ Item* items() const { return reinterpret_cast<Item*>(storage_.items); }
  __device__ int heads() const { return heads_; }

  // The position of the last head. There must be one, and it must not be listed yet.
  __device__ int last_head() const {
    int last = 0;
#pragma unroll
    for (int round = 0; round < Policy::rounds; ++round) {
      if (flags_[round] != 0) last = group_start(round) + highest_bit(flags_[round]);
    }
    return warp_max(last);
  }

  // Stores the positions of all heads, in order.
  __device__ void list_all(uint16_t* positions) const {
    Counts own = 0;
#pragma unroll
    for (int round = 0; round < Policy::rounds; ++round) {
      own += static_cast<Counts>(__popc(flags_[round])) << round * count_bits;
    }
    Counts ends = 0;
    Scan{storage_.scan}.InclusiveSum(own, ends);
    if constexpr (Policy::rounds > 1) {
      // The product adds each round's total to the counts of all later rounds.
      ends += __shfl_sync(all_lanes, ends, warp_threads - 1) * static_cast<Counts>(0x0001'0001'0001'0000);
    }
#pragma unroll
    for (int round = 0; round < Policy::rounds; ++round) {
      uint16_t* end = positions + static_cast<uint16_t>(ends >> round * count_bits);
      visit_backwards(round, [&](int head) { *--end = head; });
    }
    __syncwarp();
  }

  // Calls put(rank, position) for the heads of as many more rounds as fit in `capacity`. Returns their number.
  template <class Put>
  __device__ int list_some(int capacity, Put put) {
    int listed = 0;
#pragma unroll
    for (int round = 0; round < Policy::rounds; ++round) {
      const int own = __popc(flags_[round]);
      const int heads = warp_sum(own);
      if (heads == 0) continue;
      if (listed + heads > capacity) break;
      int end = listed + warp_inclusive_sum<warp_threads>(own);
      visit_backwards(round, [&](int head) { put(--end, head); });
      flags_[round] = 0;
      listed += heads;
    }
    __syncwarp();
    return listed;
  }

 private:
  __device__ int group_start(int round) const { return (round * warp_threads + lane_index()) * group_items_; }

  // Visits the positions of this lane's heads in a round. Backwards, since the highest bit is the cheapest to find.
  template <class Visit>
  __device__ void visit_backwards(int round, Visit visit) const {
    const int start = group_start(round);
#pragma unroll 1
    for (uint32_t flags = flags_[round]; flags != 0;) {
      const int bit = highest_bit(flags);
      visit(start + bit);
      flags ^= 1U << bit;
    }
  }

  template <class Same>
  __device__ __forceinline__ void flag(int size, int group_items, bool starts_input, Same& same) {
    int heads = 0;
#pragma unroll
    for (int round = 0; round < Policy::rounds; ++round) {
      flags_[round] = 0;
      if (round * warp_threads * group_items >= size) continue;
      const int at = (round * warp_threads + lane_index()) * group_items;
      const int valid = size == max_items ? group_items : clamp(size - at, 0, group_items);
      flags_[round] = flag_heads<Policy::group_items>(items() + at, valid, starts_input && at == 0, same);
      heads += __popc(flags_[round]);
    }
    heads_ = warp_sum(heads);
  }

  template <class InIt>
  __device__ __forceinline__ void load(InIt in, int64_t first, int size, bool with_lead) {
    int loaded = with_lead ? -1 : 0;  // NOLINT(misc-const-correctness): constant only for some iterators
    if constexpr (RawPointer<InIt>) {
      if (is_aligned(in, vector_bytes)) loaded = start_vector_copy(in + first, size, with_lead);
    }
#pragma unroll 4
    for (int at = loaded + lane_index(); at < size; at += warp_threads) items()[at] = in[first + at];
    __pipeline_wait_prior(0);
    __syncwarp();
  }

  // Copies the lead, and as many items as fill whole vectors, past the registers. Returns the number of items.
  __device__ int start_vector_copy(const Item* from, int size, bool with_lead) {
    uint4* const target = reinterpret_cast<uint4*>(items()) + lane_index();
    const uint4* const source = reinterpret_cast<const uint4*>(from) + lane_index();
    const auto copy = [&](int k) { __pipeline_memcpy_async(target + k, source + k, vector_bytes); };
    if (with_lead && lane_index() < lead_vectors) copy(-lead_vectors);

    constexpr int max_vectors = max_items * sizeof(Item) / vector_bytes;
    const int copied = size & -(vector_bytes / access_bytes<sizeof(Item)>);
    if (copied == max_items && max_vectors % warp_threads == 0) {
#pragma unroll
      for (int k = 0; k < max_vectors; k += warp_threads) copy(k);
    } else {
      const int vectors = copied * static_cast<int>(sizeof(Item)) / vector_bytes;
#pragma unroll 1
      for (int k = 0; k + lane_index() < vectors; k += warp_threads) copy(k);
    }
    __pipeline_commit();
    return copied;
  }

  Storage& storage_;
  int group_items_;
  int heads_ = 0;
  uint32_t flags_[Policy::rounds]{};  // This lane's, in each round.
};

}  // namespace streak::device::detail
