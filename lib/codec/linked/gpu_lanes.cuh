// Which threads of a block code the lanes of a span. A lane is a chain of dependent steps, and a warp issues those of
// 32 lanes as quickly as those of one. So the lanes go to one warp on each of a multiprocessor's schedulers.
#pragma once

#include "codec/linked/gpu.hpp"
#include "support/thread_block.cuh"

namespace streak::codec::linked {

inline constexpr uint32_t lane_warps = most_span_lanes / ThreadBlock::warp_size;

// This thread's lane in the span: `most_span_lanes` if it can have none.
__device__ inline uint32_t own_lane_in_span() {
  const uint32_t warp = ThreadBlock::rank() / ThreadBlock::warp_size;
  return warp < lane_warps ? ThreadBlock::rank() % ThreadBlock::warp_size * lane_warps + warp : most_span_lanes;
}

}  // namespace streak::codec::linked
