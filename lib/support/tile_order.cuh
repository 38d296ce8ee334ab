// How the blocks of one kernel share sums, when each has one of a sequence of tiles. A tile waits only for
// earlier ones. So if tiles start in their order, nothing hangs, however few blocks run at a time.
#pragma once

#include <cuda/atomic>

#include "support/thread_block.cuh"

namespace streak {

template <class T>
using DeviceAtomic = cuda::atomic_ref<T, cuda::thread_scope_device>;

// Publishes this tile's part, and returns the sum of the earlier tiles'. `published` starts as zeros, and no part is
// all ones. All threads call `meanwhile` before the wait, and there is a barrier after it.
template <class T, class Work>
__device__ T sum_of_earlier_tiles(uint32_t tile, T part, T* published, const Work& meanwhile) {
  __shared__ T total;
  if (ThreadBlock::rank() == 0) DeviceAtomic<T>{published[tile]}.store(part + 1, cuda::memory_order_relaxed);
  meanwhile();
  ThreadBlock::for_each_by_warp(1, [&](uint32_t /*only*/, uint32_t thread) {
    T sum = 0;
    // A few loads are under way together.
    constexpr uint32_t at_once = sizeof(T) == sizeof(uint32_t) ? 4 : 2;
    for (uint32_t first = thread; first < tile; first += at_once * ThreadBlock::warp_size) {
      std::array<T, at_once> others;
      for (bool is_missing = true; std::exchange(is_missing, false);) {
        unrolled<at_once>([&](uint32_t at) {
          const uint32_t earlier = first + at * ThreadBlock::warp_size;
          others[at] = earlier < tile ? DeviceAtomic<T>{published[earlier]}.load(cuda::memory_order_relaxed) : 1;
        });
        unrolled<at_once>([&](uint32_t at) { is_missing |= others[at] == 0; });
      }
      unrolled<at_once>([&](uint32_t at) { sum += others[at] - 1; });
    }
    sum = ThreadBlock::warp_sum(sum);
    if (thread == 0) total = sum;
  });
  return total;
}

template <class T>
__device__ T sum_of_earlier_tiles(uint32_t tile, T part, T* published) {
  return sum_of_earlier_tiles(tile, part, published, [] {});
}

// Returns once the earlier tiles have reached this step too, and what they stored before it can be read. `steps` starts
// as zeros.
__device__ inline void wait_for_earlier_tiles(uint32_t tile, uint32_t step, uint32_t* steps) {
  __syncthreads();
  if (ThreadBlock::rank() == ThreadBlock::size - 1)
    DeviceAtomic<uint32_t>{steps[tile]}.store(step, cuda::memory_order_release);
  ThreadBlock::for_each(tile, [&](uint32_t earlier) {
    while (DeviceAtomic<uint32_t>{steps[earlier]}.load(cuda::memory_order_acquire) < step) continue;
  });
}

// True for the last of so many blocks to call it, which can then read what they all have stored. `finished` starts as
// 0.
__device__ inline bool is_last_to_finish(uint32_t blocks, uint32_t& finished) {
  __syncthreads();
  return ThreadBlock::any(ThreadBlock::rank() == 0 &&
                          DeviceAtomic<uint32_t>{finished}.fetch_add(1, cuda::memory_order_acq_rel) == blocks - 1);
}

}  // namespace streak
