// One warp's slice of a tile of items, held in shared memory from the first read until its runs are written.
#pragma once

#include <cub/warp/warp_scan.cuh>
#include <cuda_pipeline_primitives.h>

#include <cstdint>

#include <streak/device/arithmetic.cuh>
#include <streak/device/heads.cuh>
#include <streak/device/memory.cuh>

namespace streak::device::detail {

// The heads in some stretch of the input.
template <class Integer>
struct HeadTally {
  Integer heads;
  Integer last;  // The position of the last one, or 0.

  __device__ HeadTally operator+(const HeadTally& other) const {
    return {heads + other.heads, greater(last, other.last)};
  }
};

// A slice is a number of rounds, and in each round a lane has one group of items.
template <class Policy, class Item>
class Slice {
  using Scan = cub::WarpScan<int>;

 public:
  static constexpr int round_items = warp_threads * Policy::group_items;

  struct Storage {
    // Bytes, since an Item need not have a constructor. The item before the slice ends where the slice begins.
    static constexpr int alignment = greater<int>(vector_bytes, alignof(Item));
    static constexpr int lead = divide_up(sizeof(Item), alignment) * alignment;
    alignas(alignment) unsigned char items[lead + Policy::max_rounds * round_items * sizeof(Item)];
    uint16_t list[Policy::listed_heads + Policy::listed_heads / warp_threads];
    Scan::TempStorage scan;
  };

  // The slice holds `size` items, possibly none, from position `first` of the input.
  __device__ Slice(Storage& storage, int64_t first, int size) : storage_{storage}, first_{first}, size_{size} {}

  template <class InIt>
  __device__ void load(InIt in) {
    int copied = 0;
    if constexpr (RawPointer<InIt>) {
      if (is_aligned(in, vector_bytes)) copied = start_vector_copy(in + first_);
    }
    if (lane_index() == 0 && first_ > 0 && size_ > 0) items()[-1] = in[first_ - 1];
#pragma unroll 8
    for (int at = copied + lane_index(); at < size_; at += warp_threads) items()[at] = in[first_ + at];
    __pipeline_wait_prior(0);
    __syncwarp();
  }

  // Returns this lane's heads, with positions counted from `origin` items before the slice.
  template <class Same>
  __device__ HeadTally<int> find_heads(Same& same, int origin) {
    HeadTally<int> tally{};
#pragma unroll
    for (int round = 0; round < Policy::max_rounds; ++round) {
      const int at = group_start(round);
      heads_[round] = detail::find_heads<Policy::group_items>(items() + at, size_ - at, first_ + at == 0, same);
      tally.heads += __popc(heads_[round]);
      if (heads_[round] != 0) tally.last = origin + at + 31 - __clz(static_cast<int>(heads_[round]));
    }
    return tally;
  }

  // Each head opens its own run and closes the one before. `before` tallies all heads before the slice.
  template <class Output>
  __device__ void write_runs(HeadTally<uint64_t> before, Output& output) {
#pragma unroll
    for (int round = 0; round < Policy::max_rounds; ++round) {
      uint32_t heads = heads_[round];
      if (__any_sync(all_lanes, heads != 0) == 0) continue;
      int rank = 0;
      int unlisted = 0;
      Scan{storage_.scan}.ExclusiveSum(__popc(heads), rank, unlisted);
      for (; unlisted > 0; unlisted -= Policy::listed_heads, rank -= Policy::listed_heads) {
        for (; heads != 0 && rank < Policy::listed_heads; heads &= heads - 1) {
          listed(rank++) = group_start(round) + __ffs(static_cast<int>(heads)) - 1;
        }
        __syncwarp();
        before = write_listed(lesser(unlisted, Policy::listed_heads), before, output);
        __syncwarp();
      }
    }
  }

 private:
  __device__ Item* items() const { return reinterpret_cast<Item*>(storage_.items + Storage::lead); }

  __device__ static int group_start(int round) { return round * round_items + lane_index() * Policy::group_items; }

  // Padded, or lanes whose items are all heads would write to the same bank.
  __device__ uint16_t& listed(uint32_t rank) const { return storage_.list[rank + rank / warp_threads]; }

  // Copies as many items as fill whole vectors, and returns their number. They bypass the registers.
  __device__ int start_vector_copy(const Item* from) {
    constexpr int pack_items = vector_bytes / access_bytes<sizeof(Item)>;
    const int copied = size_ & -pack_items;
    const int vectors = copied * static_cast<int>(sizeof(Item)) / vector_bytes;
#pragma unroll 4
    for (int k = lane_index(); k < vectors; k += warp_threads) {
      __pipeline_memcpy_async(reinterpret_cast<uint4*>(items()) + k, reinterpret_cast<const uint4*>(from) + k,
                              vector_bytes);
    }
    __pipeline_commit();
    return copied;
  }

  // A head a lane, so that the stores are coalesced however the heads are spread. Returns the tally after them.
  template <class Output>
  __device__ HeadTally<uint64_t> write_listed(int size, HeadTally<uint64_t> before, Output& output) {
    if (lane_index() == 0 && before.heads > 0) output.close(before.heads - 1, first_ + listed(0) - before.last);
#pragma unroll 1
    for (int rank = lane_index(); rank < size; rank += warp_threads) {
      const int head = listed(rank);
      output.open(before.heads + rank, items()[head]);
      if (rank + 1 < size) output.close(before.heads + rank, static_cast<uint32_t>(listed(rank + 1) - head));
    }
    return {before.heads + size, static_cast<uint64_t>(first_ + listed(size - 1))};
  }

  Storage& storage_;
  int64_t first_;
  int size_;
  uint32_t heads_[Policy::max_rounds];
};

}  // namespace streak::device::detail
