// A block-wide prefix sum, as two levels of warp scans. In cub::BlockScan every thread adds up all the warps' totals
// in turn, which takes twice the instructions for sums as wide as ours.
#pragma once

#include <cub/util_ptx.cuh>

#include <streak/device/warp.cuh>

namespace streak::device::detail {

template <class T>
struct Scanned {
  T before;  // The sum over earlier threads.
  T total;
};

// Each of the first `lanes` lanes gets the sum up to and including its own `x`.
template <int lanes, class T>
__device__ T warp_inclusive_sum(T x) {
#pragma unroll
  for (int distance = 1; distance < lanes; distance *= 2) {
    const T earlier = cub::ShuffleUp<warp_threads>(x, distance, 0, all_lanes);
    if (lane_index() >= distance) x = earlier + x;
  }
  return x;
}

// T has an operator+, for which T{} is the identity. Holds a barrier; another must come before `totals` is used again.
template <class T, int warps>
__device__ Scanned<T> block_exclusive_sum(T (&totals)[warps], T own) {
  const T through_lane = warp_inclusive_sum<warp_threads>(own);
  if (lane_index() == warp_threads - 1) totals[warp_index()] = through_lane;
  const T before_lane = cub::ShuffleUp<warp_threads>(through_lane, 1, 0, all_lanes);
  __syncthreads();

  const T through_warp = warp_inclusive_sum<warps>(totals[lane_index() % warps]);
  T before = lane_index() == 0 ? T{} : before_lane;
  if (warp_index() > 0) before = cub::ShuffleIndex<warp_threads>(through_warp, warp_index() - 1, all_lanes) + before;
  return {before, cub::ShuffleIndex<warp_threads>(through_warp, warps - 1, all_lanes)};
}

}  // namespace streak::device::detail
