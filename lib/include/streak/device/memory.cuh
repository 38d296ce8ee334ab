// Moving items as raw bits, in the widest accesses that their size and address allow.
#pragma once

#include <thrust/memory.h>
#include <thrust/type_traits/is_contiguous_iterator.h>

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <iterator>
#include <numeric>
#include <type_traits>

namespace streak::device::detail {

inline constexpr int vector_bytes = 16;  // The most that a thread loads or stores at once.
inline constexpr int line_bytes = 128;   // A cache line, and one row of shared memory's banks.

template <class It>
using ValueOf = std::remove_cv_t<typename std::iterator_traits<It>::value_type>;

// Whether the items behind an iterator can be moved as plain bytes.
template <class It>
concept RawPointer = std::is_pointer_v<It> && std::is_trivially_copyable_v<ValueOf<It>>;

// Turns Thrust's wrapped pointers into plain ones, so that they take the fast paths too.
template <class It>
auto unwrap(It it) {
  if constexpr (thrust::is_contiguous_iterator<It>::value && !std::is_pointer_v<It>) {
    return thrust::raw_pointer_cast(&*it);
  } else {
    return it;
  }
}

// The widest access that divides `bytes`.
template <size_t bytes>
inline constexpr size_t access_bytes = std::gcd(bytes, size_t{vector_bytes});

template <size_t bytes>
struct alignas(access_bytes<bytes>) Bits {
  using Narrow = std::conditional_t<bytes % 2 == 0, uint16_t, uint8_t>;
  using Word = std::conditional_t<bytes % 8 == 0, uint64_t, std::conditional_t<bytes % 4 == 0, uint32_t, Narrow>>;
  Word words[bytes / sizeof(Word)];
};

template <class T>
__device__ Bits<sizeof(T)> bits_of(const T& object) {
  static_assert(std::is_trivially_copyable_v<T>);
  Bits<sizeof(T)> bits;
  memcpy(&bits, &object, sizeof(T));
  return bits;
}

__host__ __device__ inline bool is_aligned(const void* address, size_t alignment) {
  return reinterpret_cast<uintptr_t>(address) % alignment == 0;
}

// Reads the bits of `size` neighbouring items. Those from `end` on are not touched, and come back as zeros.
template <class It, size_t bytes, int size>
__device__ void load_blocked(It items, int64_t first, int64_t end, Bits<bytes> (&out)[size]) {
  if constexpr (RawPointer<It>) {
    using Block = Bits<bytes * size>;
    if (first + size <= end && is_aligned(items, alignof(Block))) {
      const Block block = *reinterpret_cast<const Block*>(items + first);
      memcpy(out, &block, sizeof(Block));
      return;
    }
  }
#pragma unroll
  for (int k = 0; k < size; ++k) out[k] = first + k < end ? bits_of<ValueOf<It>>(items[first + k]) : Bits<bytes>{};
}

// Asks for items [first, first + size) to be brought into L2, if they all lie before `end`. One thread calls it.
template <class It>
__device__ void prefetch([[maybe_unused]] It items, [[maybe_unused]] int64_t first, [[maybe_unused]] int size,
                         [[maybe_unused]] int64_t end) {
#if __CUDA_ARCH__ >= 900
  if constexpr (RawPointer<It>) {
    if (first + size > end || !is_aligned(items + first, vector_bytes)) return;
    const uint32_t bytes = size * sizeof(*items) / vector_bytes * vector_bytes;
    asm volatile("cp.async.bulk.prefetch.L2.global [%0], %1;" ::"l"(__cvta_generic_to_global(items + first)),
                 "r"(bytes));
  }
#endif
}

}  // namespace streak::device::detail
