// A block of CUDA threads, with the members of thread_group.hpp's `SingleThread`.
#pragma once

#include <cub/block/block_scan.cuh>

#include <array>
#include <cuda/atomic>

#include "support/thread_group.hpp"

namespace streak {

inline constexpr uint32_t whole_warp = 0xFFFFFFFF;

class ThreadBlock {
 public:
  static constexpr uint32_t size = 512;
  static constexpr uint32_t warp_size = 32;

  __device__ static uint32_t rank() { return threadIdx.x; }
  __device__ static bool any(bool holds) { return __syncthreads_or(holds ? 1 : 0) != 0; }

  template <class Work>
  __device__ static void once(const Work& work) {
    if (rank() == 0) work();
    __syncthreads();
  }

  template <class Work>
  __device__ static void for_each(uint32_t count, const Work& work) {
    for (uint32_t index = rank(); index < count; index += size) work(index);
    __syncthreads();
  }

  template <class Work>
  __device__ static void for_each_by_warp(uint32_t count, const Work& work) {
    for (uint32_t index = rank() / warp_size; index < count; index += size / warp_size) work(index, rank() % warp_size);
    __syncthreads();
  }

  // A bit for each thread of the warp.
  __device__ static uint32_t ballot(bool holds) { return __ballot_sync(whole_warp, static_cast<int>(holds)); }

  template <class T>
  __device__ static T shuffle(T value, uint32_t thread) {
    return __shfl_sync(whole_warp, value, static_cast<int>(thread));
  }

  template <class T>
  __device__ static T warp_sum(T part) {
#if __CUDA_ARCH__ >= 800
    if constexpr (sizeof(T) == sizeof(uint32_t)) {
      return __reduce_add_sync(whole_warp, part);
    } else {  // In pieces whose sums cannot overflow.
      const auto piece = [&](int low) { return T{warp_sum(static_cast<uint32_t>(part >> low) % (1U << 24))} << low; };
      return piece(0) + piece(24) + piece(48);
    }
#else
    for (int step = warp_size / 2; step > 0; step /= 2) part += __shfl_xor_sync(whole_warp, part, step);
    return part;
#endif
  }

  __device__ static uint32_t warp_max(uint32_t part) {
#if __CUDA_ARCH__ >= 800
    return __reduce_max_sync(whole_warp, part);
#else
    for (int step = warp_size / 2; step > 0; step /= 2) part = max_of(part, __shfl_xor_sync(whole_warp, part, step));
    return part;
#endif
  }

  __device__ static uint32_t warp_exclusive_sum(uint32_t part) {
    uint32_t sum = part;
    for (uint32_t step = 1; step < warp_size; step *= 2) {
      const uint32_t earlier = __shfl_up_sync(whole_warp, sum, step);
      sum += rank() % warp_size >= step ? earlier : 0;
    }
    return sum - part;
  }

  template <class Work>
  __device__ static void share_each(uint32_t count, const Work& work) {
    const uint32_t threads = size / count;
    if (rank() / threads < count) work(rank() / threads, Share{rank() % threads, threads});
    __syncthreads();
  }

  template <class T>
  struct Scanned {
    T before;  // Of the threads before this one.
    T total;
  };

  // It ends with a barrier.
  template <class T>
  __device__ static Scanned<T> scan(T part) {
    using Scan = cub::BlockScan<T, size, cub::BLOCK_SCAN_WARP_SCANS>;
    __shared__ typename Scan::TempStorage storage;
    Scanned<T> result{};
    Scan{storage}.ExclusiveSum(part, result.before, result.total);
    __syncthreads();
    return result;
  }

  // Of `first` and the parts of the threads before this one. It ends with a barrier.
  template <class Combine>
  __device__ static uint32_t scan(uint32_t part, uint32_t first, const Combine& combine) {
    using Scan = cub::BlockScan<uint32_t, size, cub::BLOCK_SCAN_WARP_SCANS>;
    __shared__ Scan::TempStorage storage;
    Scan{storage}.ExclusiveScan(part, part, first, combine);
    __syncthreads();
    return part;
  }

  template <class T>
  __device__ static T sum(T part) {
    return reduce(part, [](T own) { return warp_sum(own); });
  }

  template <size_t Count>
  __device__ static void sum_each(std::array<uint32_t, Count>& parts) {
    __shared__ std::array<uint32_t, Count> sums;
    for_each(Count, [&](uint32_t at) { sums[at] = 0; });
    unrolled<Count>([&](uint32_t at) {
      const uint32_t part = warp_sum(parts[at]);
      if (rank() % warp_size == 0) atomicAdd(&sums[at], part);
    });
    __syncthreads();
    parts = sums;
    __syncthreads();
  }

  __device__ static uint32_t max(uint32_t part) {
    return reduce(part, [](uint32_t own) { return warp_max(own); });
  }

  __device__ static uint32_t exclusive_sum(uint32_t* numbers, uint32_t count) {
    uint32_t total = 0;
    for (uint32_t first = 0; first < count; first += size) {
      const uint32_t index = first + rank();
      const auto sums = scan(index < count ? numbers[index] : 0);
      if (index < count) numbers[index] = total + sums.before;
      total += sums.total;
    }
    __syncthreads();
    return total;
  }

  // All warps first settle what they can within groups of 32. Only the first and the last of a group's equal buckets
  // are then left for the one warp that goes through the sequence.
  __device__ static void exchange_in_order(uint32_t* buckets, uint32_t sequences, uint32_t length, uint32_t* last) {
    const uint32_t groups = (length + warp_size - 1) / warp_size;
    for_each_by_warp(sequences * groups, [&](uint32_t group, uint32_t thread) {
      const uint32_t at = group % groups * warp_size + thread;
      mark_equal_buckets(at < length ? buckets + group / groups * length + at : nullptr, thread);
    });
    for_each_by_warp(sequences, [&](uint32_t sequence, uint32_t thread) {
      const uint32_t end = (sequence + 1) * length;
      for (uint32_t first = sequence * length + thread; first - thread < end; first += groups_at_once * warp_size)
        exchange_groups(buckets, first, end, last);
    });
  }

  __device__ static uint32_t atomic_add(uint32_t& word, uint32_t value) { return atomicAdd(&word, value); }
  __device__ static uint32_t atomic_or(uint32_t& word, uint32_t value) { return atomicOr(&word, value); }
  __device__ static uint32_t atomic_fill_zero(uint32_t& word, uint32_t value) {
    // Where many threads come to one word, loads are quicker than exchanges.
    const uint32_t old = cuda::atomic_ref<uint32_t, cuda::thread_scope_block>{word}.load(cuda::memory_order_relaxed);
    return old != 0 ? old : atomicCAS(&word, 0, value);
  }

 private:
  // Above a marked bucket: how far back an equal one is in its group, and whether it is the last of those.
  static constexpr uint32_t bucket_bits = 24;
  static constexpr uint32_t is_last_bucket = 1U << 31;
  static constexpr uint32_t groups_at_once = 8;

  __device__ static void mark_equal_buckets(uint32_t* own, uint32_t thread) {
    const uint32_t bucket = own != nullptr ? *own : UINT32_MAX;
    const uint32_t peers = __match_any_sync(whole_warp, bucket);
    const uint32_t earlier = peers & ((1U << thread) - 1);
    const uint32_t back = earlier != 0 ? thread - floor_log2(earlier) : 0;
    if (own != nullptr) *own = bucket | back << bucket_bits | (floor_log2(peers) == thread ? is_last_bucket : 0);
  }

  __device__ static void exchange_groups(uint32_t* buckets, uint32_t first, uint32_t end, uint32_t* last) {
    const auto index_of = [&](uint32_t group) { return first + group * warp_size; };
    std::array<uint32_t, groups_at_once> words;
    unrolled<groups_at_once>(
        [&](uint32_t at) { words[at] = index_of(at) < end ? buckets[index_of(at)] : 1U << bucket_bits; });
    unrolled<groups_at_once>([&](uint32_t at) {
      const uint32_t word = words[at];
      const uint32_t back = word % is_last_bucket >> bucket_bits;
      uint32_t& seen = last[word % (1U << bucket_bits)];
      words[at] = back == 0 ? seen : index_of(at) - back;
      __syncwarp();
      if (word >= is_last_bucket) seen = index_of(at);
      __syncwarp();
    });
    unrolled<groups_at_once>([&](uint32_t at) {
      if (index_of(at) < end) buckets[index_of(at)] = words[at];
    });
  }

  template <class T, class OverWarp>
  __device__ static T reduce(T part, const OverWarp& over_warp) {
    __shared__ std::array<T, size / warp_size> parts;
    part = over_warp(part);
    if (rank() % warp_size == 0) parts[rank() / warp_size] = part;
    __syncthreads();
    part = rank() % warp_size < parts.size() ? parts[rank() % warp_size] : 0;
    __syncthreads();
    return over_warp(part);
  }
};

// For shared memory, which cannot hold an object that has a constructor.
template <class T>
class SharedCopy {
 public:
  __device__ void load(const T& original) {
    ThreadBlock::for_each(sizeof(T) / sizeof(uint64_t),
                          [&](uint32_t word) { words_[word] = reinterpret_cast<const uint64_t*>(&original)[word]; });
  }
  __device__ void store(T& original) const {
    ThreadBlock::for_each(sizeof(T) / sizeof(uint64_t),
                          [&](uint32_t word) { reinterpret_cast<uint64_t*>(&original)[word] = words_[word]; });
  }
  __device__ T& get() { return *reinterpret_cast<T*>(words_); }

 private:
  static_assert(std::is_trivially_copyable_v<T> && alignof(T) >= sizeof(uint64_t));

  alignas(T) uint64_t words_[sizeof(T) / sizeof(uint64_t)];
};

// Brings bytes into this multiprocessor's cache, ahead of a thread that will load them one after another.
__device__ inline void prefetch(const void* start, uint32_t size, uint32_t thread, uint32_t threads) {
  constexpr uint32_t sector_bytes = 32;
  uint32_t all = 0;
#pragma unroll 4
  for (uint32_t at = thread * sector_bytes; at < size; at += threads * sector_bytes)
    all |= __ldg(static_cast<const uint8_t*>(start) + at);
  // The compiler leaves out loads that have no effect, and PTX's prefetch stops at the second level.
  __nanosleep(all & 1);
}

// A pointer that has been loaded. The compiler would else take it that its stores may change shared memory.
template <class T>
__device__ T* in_global_memory(T* pointer) {
  return static_cast<T*>(__cvta_global_to_generic(__cvta_generic_to_global(pointer)));
}

// An object in shared memory. On Hopper the compiler would else work out its address in each turn of a loop.
template <class T>
__device__ T& with_address_kept(T& shared) {
  const auto address = static_cast<uint32_t>(__cvta_generic_to_shared(&shared));
  return *static_cast<T*>(__cvta_shared_to_generic(ThreadBlock::shuffle(address, 0)));
}

// For output that is not read again, and would push the runs out of the cache.
__device__ inline void store_streaming(std::byte* to, uint4 vector) {
#ifdef __CUDA_ARCH__  // Clang does not declare it for the host's pass.
  __stcs(reinterpret_cast<uint4*>(to), vector);
#else
  *reinterpret_cast<uint4*>(to) = vector;
#endif
}

}  // namespace streak
