// Access through the caller's iterators, with fast paths for those that are plain pointers.
#pragma once

#include <thrust/memory.h>
#include <thrust/type_traits/is_contiguous_iterator.h>

#include <cstddef>
#include <cstdint>
#include <iterator>
#include <type_traits>

#include <streak/device/arithmetic.cuh>
#include <streak/device/bits.cuh>

namespace streak::device::detail {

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

__host__ __device__ inline bool is_aligned(const void* address, size_t alignment) {
  return reinterpret_cast<uintptr_t>(address) % alignment == 0;
}

// Reads the bits of `size` neighbouring items. Those from `end` on are not touched, and come back as zeros.
template <int size, class It>
__device__ Bits<size * sizeof(ValueOf<It>)> load_group(It items, int64_t first, int64_t end) {
  using Item = ValueOf<It>;
  using Group = Bits<size * sizeof(Item)>;
  static_assert(size % word_bytes == 0, "a group must be whole words");
  const int valid = static_cast<int>(clamp(end - first, 0, size));
  if constexpr (RawPointer<It>) {
    if (valid == size && is_aligned(items, alignof(Group))) return *reinterpret_cast<const Group*>(items + first);
  }
  Group group{};
#pragma unroll
  for (int k = 0; k < size; ++k) {
    if (k < valid) group.put(k * sizeof(Item), to_bits<Item>(items[first + k]));
  }
  return group;
}

// Stores a vector that will not be read soon. L2 lets it go first, which makes a long fill a seventh faster.
__device__ inline void store_streaming(void* to, const Bits<vector_bytes>& vector) {
  asm volatile("st.global.cs.v4.u32 [%0], {%1, %2, %3, %4};" ::"l"(__cvta_generic_to_global(to)), "r"(vector.words[0]),
               "r"(vector.words[1]), "r"(vector.words[2]), "r"(vector.words[3]));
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
