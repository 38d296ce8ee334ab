// As many items as one warp holds in shared memory, and their heads.
#pragma once

#include <cub/warp/warp_scan.cuh>
#include <cuda_pipeline_primitives.h>

#include <cstdint>

#include <streak/device/arithmetic.cuh>
#include <streak/device/bits.cuh>
#include <streak/device/heads.cuh>
#include <streak/device/memory.cuh>
#include <streak/device/warp.cuh>

namespace streak::device::detail {

// The positions of heads, side by side. Padded, or lanes whose items are all heads would write to the same bank.
template <int size>
class HeadList {
 public:
  __device__ uint16_t& operator[](uint32_t rank) { return positions_[rank + rank / warp_threads]; }

 private:
  uint16_t positions_[size + size / warp_threads];
};

// A slice is a few rounds, and in each round a lane has one group of items. The whole warp calls each function.
template <class Policy, class Item>
class Slice {
  using Scan = cub::WarpScan<int>;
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

  // Takes `size` items from position `first` of the input, and flags and ranks their heads.
  template <class InIt, class Same>
  __device__ void read(InIt in, int64_t first, int size, Same& same) {
    __syncwarp();  // Every lane is done with the last slice.
    load(in, first, size);
    __syncwarp();
    heads_ = 0;
#pragma unroll
    for (int round = 0; round < Policy::rounds; ++round) flags_[round] = 0;
#pragma unroll
    for (int round = 0; round < Policy::rounds; ++round) {
      if (round * warp_threads * group_items_ >= size) break;
      const int at = group_start(round);
      const bool starts_input = round == 0 && lane_index() == 0 && first == 0;
      flags_[round] =
          flag_heads<Policy::group_items>(items() + at, clamp(size - at, 0, group_items_), starts_input, same);
      if (any_lane(flags_[round] != 0)) rank_heads(round);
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

  // Lists the next `count` heads from rank `first` on. Their positions count from `origin` items before the slice.
  template <class List>
  __device__ void list_heads(List& list, int first, int count, int origin) {
#pragma unroll
    for (int round = 0; round < Policy::rounds; ++round) {
      uint32_t& flags = flags_[round];
      int rank = first + ranks_[round];
      for (; flags != 0 && rank < first + count; flags &= flags - 1) {
        list[rank++] = origin + group_start(round) + highest_bit(flags & -flags);
      }
      ranks_[round] = rank - first - count;
    }
    heads_ -= count;
    __syncwarp();
  }

 private:
  __device__ int group_start(int round) const { return (round * warp_threads + lane_index()) * group_items_; }

  template <class InIt>
  __device__ void load(InIt in, int64_t first, int size) {
    int loaded = first > 0 ? -1 : 0;  // NOLINT(misc-const-correctness): constant only for some iterators
    if constexpr (RawPointer<InIt>) {
      if (is_aligned(in, vector_bytes)) loaded = start_vector_copy(in + first, size, first > 0);
    }
#pragma unroll 4
    for (int at = loaded + lane_index(); at < size; at += warp_threads) items()[at] = in[first + at];
    __pipeline_wait_prior(0);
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

  __device__ void rank_heads(int round) {
    int in_round = 0;
    Scan{storage_.scan}.ExclusiveSum(__popc(flags_[round]), ranks_[round], in_round);
    ranks_[round] += heads_;
    heads_ += in_round;
  }

  Storage& storage_;
  int group_items_;
  // These three describe the heads that are not yet listed.
  int heads_ = 0;
  uint32_t flags_[Policy::rounds]{};  // This lane's, in each round.
  int ranks_[Policy::rounds]{};       // Of the first of those.
};

}  // namespace streak::device::detail
