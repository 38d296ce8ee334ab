// A slice's heads, listed side by side, so that their runs are stored coalesced however they are spread.
// One whole warp calls each function.
#pragma once

#include <cstdint>

#include <streak/device/arithmetic.cuh>
#include <streak/device/warp.cuh>

namespace streak::device::detail {

// The heads in a part of the input.
template <class Integer>
struct HeadSum {
  Integer heads;
  Integer last;  // The position of the last one, or 0.

  __device__ HeadSum operator+(const HeadSum& other) const { return {heads + other.heads, greater(last, other.last)}; }
};

// All the heads of a sparse slice, with their values, so that the next slice can take its place.
template <class Policy, class Item>
class KeptHeads {
 public:
  static constexpr int capacity = Policy::list_bytes / (sizeof(uint16_t) + sizeof(Item));

  struct Storage {
    alignas(Item) unsigned char values[capacity * sizeof(Item)];
    uint16_t positions[capacity];  // In the slice.
  };

  __device__ explicit KeptHeads(Storage& storage) : storage_{storage} {}

  template <class Slice>
  __device__ void keep(const Slice& slice) {
    size_ = slice.heads();
    if (size_ == 0) return;
    slice.list_all(storage_.positions);
#pragma unroll 2
    for (int rank = lane_index(); rank < size_; rank += warp_threads) {
      values()[rank] = slice.items()[storage_.positions[rank]];
    }
  }

  // Opens a run for each head, from run `first` on, and closes all but the last. Forgets the heads.
  // `first` is read only if there are any.
  template <class Output>
  __device__ void write(Output& output, const uint64_t& first) {
    if (size_ == 0) return;
    auto runs = output.from(first);
#pragma unroll 2
    for (int rank = lane_index(); rank < size_; rank += warp_threads) {
      runs.open(rank, values()[rank]);
      const uint16_t* const head = storage_.positions + rank;
      if (rank + 1 < size_) runs.close(rank, static_cast<uint16_t>(head[1] - head[0]));
    }
    size_ = 0;
    __syncwarp();
  }

 private:
  __device__ Item* values() const { return reinterpret_cast<Item*>(storage_.values); }

  Storage& storage_;
  int size_ = 0;
};

// The heads of a slice of any density, some rounds at a time. Their values stay in the slice.
template <class Policy>
class HeadBatch {
  // Each row of 32 ends in a gap, or lanes whose items are all heads would write to the same bank.
  static constexpr int row = warp_threads + 1;
  static constexpr int rows = (Policy::list_bytes / sizeof(uint16_t) - 1) / row;

 public:
  static constexpr int capacity = rows * warp_threads;
  static_assert(rows >= Policy::group_items, "a round must fit");

  struct Storage {
    uint16_t positions[rows * row + 1];  // In the slice. The one past the last head is loaded, but not used.
  };

  __device__ explicit HeadBatch(Storage& storage) : storage_{storage} {}

  // Takes the slice's next heads. False if it has none left.
  template <class Slice>
  __device__ bool refill(Slice& slice) {
    size_ = slice.list_some(capacity, [&](int rank, int head) { *position(rank) = head; });
    return size_ > 0;
  }

  // Each head opens its own run, and closes the one before. `items` are those from position `start` of the input, and
  // `before` sums all earlier heads. Returns the sum that includes the batch.
  template <class Item, class Output>
  __device__ HeadSum<uint64_t> write(Output& output, const Item* items, int64_t start, HeadSum<uint64_t> before) const {
    auto runs = output.from(before.heads);
    if (lane_index() == 0) output.close_last(before.heads, start + *position(0) - before.last);

    // The warp starts at a multiple of 32 runs, since aligned stores make dense input up to a third faster.
    // All lanes take the same steps, or the unrolled loop would put them out of line.
    const int skew = static_cast<int>(before.heads % warp_threads);
    int rank = lane_index() - skew;
    const int steps = (skew + size_ + warp_threads - 1) / warp_threads;
#pragma unroll 4
    for (int step = 0; step < steps; ++step, rank += warp_threads) {
      if (static_cast<uint32_t>(rank) >= static_cast<uint32_t>(size_)) continue;  // Also if it is negative.
      const int at = *position(rank);
      const int next = *position(rank + 1);
      runs.open(rank, items[at]);
      if (rank + 1 < size_) runs.close(rank, static_cast<uint32_t>(next - at));
    }
    const int last_head = *position(size_ - 1);
    __syncwarp();
    return {before.heads + size_, static_cast<uint64_t>(start + last_head)};
  }

 private:
  __device__ uint16_t* position(uint32_t rank) const { return storage_.positions + (rank + rank / warp_threads); }

  Storage& storage_;
  int size_ = 0;
};

}  // namespace streak::device::detail
