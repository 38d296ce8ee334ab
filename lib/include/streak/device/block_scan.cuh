// A block-wide prefix sum, as two levels of warp scans. In cub::BlockScan every thread adds up all the warps' totals
// in turn, which takes twice the instructions for sums as wide as ours.
#pragma once

#include <cub/warp/warp_scan.cuh>

#include <streak/device/arithmetic.cuh>
#include <streak/device/warp.cuh>

namespace streak::device::detail {

template <class T>
struct Scanned {
  T before;  // The sum over earlier threads.
  T total;
};

// T has an operator+, for which T{} is the identity.
template <class T, int threads>
class BlockScan {
  static constexpr int warps = threads / warp_threads;
  using LaneScan = cub::WarpScan<T>;
  using TotalScan = cub::WarpScan<T, warps>;  // Each group of that many lanes scans the same totals.

 public:
  struct Storage {
    T totals[warps];
    LaneScan::TempStorage lanes[warps];
    TotalScan::TempStorage groups[warp_threads];
  };

  // Holds a barrier. Another must come before the storage is used again.
  __device__ static Scanned<T> exclusive_sum(Storage& storage, T own) {
    T through_lane;
    T before_lane;
    LaneScan{storage.lanes[warp_index()]}.Scan(own, through_lane, before_lane, Plus{});
    if (lane_index() == warp_threads - 1) storage.totals[warp_index()] = through_lane;
    __syncthreads();

    TotalScan scan{storage.groups[thread_index() / warps]};
    T through_warp;
    scan.InclusiveScan(storage.totals[lane_index() % warps], through_warp, Plus{});
    const T before_warp = scan.Broadcast(through_warp, greater(warp_index() - 1, 0));
    return {(warp_index() == 0 ? T{} : before_warp) + (lane_index() == 0 ? T{} : before_lane),
            scan.Broadcast(through_warp, warps - 1)};
  }
};

}  // namespace streak::device::detail
