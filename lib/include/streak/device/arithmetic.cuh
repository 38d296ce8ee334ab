// Small integer helpers for both host and device: std::min and its kin need a compiler flag in device code.
#pragma once

#include <cstdint>
#include <type_traits>

namespace streak::device::detail {

inline constexpr int warp_threads = 32;
inline constexpr uint32_t all_lanes = ~0U;

template <class T>
__host__ __device__ constexpr T lesser(T a, std::type_identity_t<T> b) {
  return b < a ? b : a;
}

template <class T>
__host__ __device__ constexpr T greater(T a, std::type_identity_t<T> b) {
  return a < b ? b : a;
}

template <class T>
__host__ __device__ constexpr T clamp(T x, std::type_identity_t<T> low, std::type_identity_t<T> high) {
  return lesser(greater(x, low), high);
}

__host__ __device__ constexpr int64_t divide_up(int64_t a, int64_t b) { return a / b + (a % b == 0 ? 0 : 1); }

// For CUB's scans and reductions: its own functors differ between CUDA 12 and 13.
struct Plus {
  template <class T>
  __device__ T operator()(const T& a, const T& b) const {
    return a + b;
  }
};

__device__ inline int thread_index() { return static_cast<int>(threadIdx.x); }
__device__ inline int warp_index() { return static_cast<int>(threadIdx.x / warp_threads); }
__device__ inline int lane_index() { return static_cast<int>(threadIdx.x % warp_threads); }

}  // namespace streak::device::detail
