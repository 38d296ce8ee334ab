// Finding heads: the items that begin a run.
#pragma once

#include <thrust/tuple.h>

#include <cstdint>
#include <cstring>
#include <type_traits>

#include <streak/device/arithmetic.cuh>
#include <streak/device/memory.cuh>

namespace streak::device::detail {

// The equality that loses nothing: a NaN is the same as itself, and 0.0 is not the same as -0.0.
struct SameBits {
  template <class T>
  __device__ bool operator()(const T& a, const T& b) const {
    using Word = Bits<sizeof(T)>::Word;
    const auto left = bits_of(a);
    const auto right = bits_of(b);
    Word difference = 0;
    for (size_t k = 0; k < sizeof(T) / sizeof(Word); ++k) difference |= left.words[k] ^ right.words[k];
    return difference == 0;
  }

  // A zip iterator makes its tuples on the fly, so their padding means nothing.
  template <int first = 0, class... Members>
  __device__ bool operator()(const thrust::tuple<Members...>& a, const thrust::tuple<Members...>& b) const {
    if constexpr (first == thrust::tuple_size<thrust::tuple<Members...>>::value) {
      return true;
    } else {
      return (*this)(thrust::get<first>(a), thrust::get<first>(b)) && operator()<first + 1>(a, b);
    }
  }
};

// Neighbouring items that one thread reads in whole vectors.
template <class Item, int size>
struct alignas(greater(access_bytes<sizeof(Item) * size>, alignof(Item))) Group {
  Item items[size];
};

// Bit k says that byte k differs from the byte before it. Compares four at a time.
template <int size>
__device__ uint32_t find_byte_heads(uint8_t previous, const Bits<size>& bytes) {
  uint32_t words[size / 4 + 1] = {uint32_t{previous} << 24};
  memcpy(words + 1, &bytes, size);
  uint32_t heads = 0;
#pragma unroll
  for (int k = size / 4; k > 0; --k) {
    const uint32_t difference = words[k] ^ __funnelshift_l(words[k - 1], words[k], 8);
    // The sum carries into the top bit of each byte that is not zero. The product brings those four bits together.
    const uint32_t flags = (((difference & 0x7F7F7F7F) + 0x7F7F7F7F) | difference) & 0x80808080;
    heads = __funnelshift_l(flags * 0x00204081, heads, 4);
  }
  return heads;
}

// Bit k says that item k begins a run. `same` sees only the first `valid` items, and `previous` only if there is one.
template <class Item, int size, class Same>
__device__ uint32_t find_heads(const Item& previous, bool has_previous, const Group<Item, size>& stored, int valid,
                               Same& same) {
  if (valid <= 0) return 0;
  const Group<Item, size> group = stored;
  uint32_t heads = has_previous ? 0 : 1;
  if constexpr (sizeof(Item) == 1 && std::is_same_v<Same, SameBits> && std::is_trivially_copyable_v<Item>) {
    heads |= find_byte_heads<size>(bits_of(previous).words[0], bits_of(group));
    return valid < size ? heads & ((1U << valid) - 1) : heads;
  } else {
    if (has_previous && !same(previous, group.items[0])) heads = 1;
#pragma unroll
    for (int k = 1; k < size; ++k) {
      if (k < valid && !same(group.items[k - 1], group.items[k])) heads |= 1U << k;
    }
    return heads;
  }
}

}  // namespace streak::device::detail
