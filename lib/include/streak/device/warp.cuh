// A thread's place in its block, and reductions that give every lane of a warp the result. (CUB's give it to one.)
#pragma once

#include <cstdint>

namespace streak::device::detail {

inline constexpr int warp_threads = 32;
inline constexpr uint32_t all_lanes = ~0U;

__device__ inline int thread_index() { return static_cast<int>(threadIdx.x); }
__device__ inline int warp_index() { return static_cast<int>(threadIdx.x / warp_threads); }
__device__ inline int lane_index() { return static_cast<int>(threadIdx.x % warp_threads); }

// Says that all lanes hold the same `x`. The compiler then computes with it once a warp, and knows that branches on it
// do not diverge.
template <class Integer>
__device__ Integer warp_uniform(Integer x) {
  return __shfl_sync(all_lanes, x, 0);
}

__device__ inline uint32_t lanes_where(bool holds) { return __ballot_sync(all_lanes, holds ? 1 : 0); }
__device__ inline bool any_lane(bool holds) { return __any_sync(all_lanes, holds ? 1 : 0) != 0; }

__device__ inline int warp_sum(int x) {
#if __CUDA_ARCH__ >= 800
  return __reduce_add_sync(all_lanes, x);
#else
  for (int distance = 1; distance < warp_threads; distance *= 2) x += __shfl_xor_sync(all_lanes, x, distance);
  return x;
#endif
}

__device__ inline int warp_max(int x) {
#if __CUDA_ARCH__ >= 800
  return __reduce_max_sync(all_lanes, x);
#else
  for (int distance = 1; distance < warp_threads; distance *= 2) x = max(x, __shfl_xor_sync(all_lanes, x, distance));
  return x;
#endif
}

}  // namespace streak::device::detail
