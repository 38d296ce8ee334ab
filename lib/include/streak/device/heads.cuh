// Finding heads: the items that begin a run. For bytes in runs of about one, these instructions bound the rate.
#pragma once

#include <thrust/tuple.h>

#include <cstdint>
#include <type_traits>

#include <streak/device/bits.cuh>

namespace streak::device::detail {

// The equality that loses nothing: a NaN is the same as itself, and 0.0 is not the same as -0.0.
struct SameBits {
  template <class T>
  __device__ bool operator()(const T& a, const T& b) const {
    static_assert(std::is_trivially_copyable_v<T>, "encode compares bits: for other items, use chunk_by");
    return to_bits(a) == to_bits(b);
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

template <class Item>
inline constexpr bool is_tuple = false;

template <class... Members>
inline constexpr bool is_tuple<thrust::tuple<Members...>> = true;

template <class Item, int size>
inline constexpr bool comparable_as_words =
    std::is_trivially_copyable_v<Item> && !is_tuple<Item> && size * sizeof(Item) % word_bytes == 0;

// The functions below set bit k if item k of a group differs from the one before it.

// Four bytes at a time. The bytes before the group are the top of `previous`.
template <size_t size>
__device__ uint32_t flag_byte_heads(uint32_t previous, const Bits<size>& group) {
  uint32_t eights[size / 8] = {};  // Eight flags each, from bit 7 up.
#pragma unroll
  for (int k = 0; k < words_in<size>; ++k) {
    const uint32_t difference = group.words[k] ^ __funnelshift_l(previous, group.words[k], 8);
    // The sum carries into the top bit of each byte that is not zero. The dot product brings those bits together.
    const uint32_t tops = (((difference & 0x7F7F7F7F) + 0x7F7F7F7F) | difference) & 0x80808080;
    eights[k / 2] = __dp4a(tops, k % 2 == 0 ? 0x08040201U : 0x80402010U, eights[k / 2]);
    previous = group.words[k];
  }
  uint32_t flags = eights[0] >> 7;
#pragma unroll
  for (int k = 1; k < size / 8; ++k) flags += eights[k] << (8 * k - 7);
  return flags;
}

// Two items of two bytes at a time.
template <size_t size>
__device__ uint32_t flag_pair_heads(uint32_t previous, const Bits<size>& group) {
  uint32_t eights[size / 16] = {};
#pragma unroll
  for (int k = 0; k < words_in<size>; ++k) {
    const uint32_t difference = group.words[k] ^ __funnelshift_l(previous, group.words[k], 16);
    eights[k / 4] = __dp4a(__vminu2(difference, 0x00010001), 0x00020001U << k % 4 * 2, eights[k / 4]);
    previous = group.words[k];
  }
  uint32_t flags = 0;
#pragma unroll
  for (int k = 0; k < size / 16; ++k) flags += eights[k] << 8 * k;
  return flags;
}

// Reads the group as vectors, and whole words before it.
template <int size, class Item>
__device__ uint32_t flag_heads_by_bits(const Item* items) {
  using Lead = Bits<words_in<sizeof(Item)> * word_bytes>;
  const auto group = *reinterpret_cast<const Bits<size * sizeof(Item)>*>(items);
  const uint32_t* const lead_words = reinterpret_cast<const uint32_t*>(items) - words_in<sizeof(Item)>;
  if constexpr (sizeof(Item) == 1) {
    return flag_byte_heads(*lead_words, group);
  } else if constexpr (sizeof(Item) == 2) {
    return flag_pair_heads(*lead_words, group);
  } else {
    Lead lead;
#pragma unroll
    for (int k = 0; k < words_in<sizeof(Item)>; ++k) lead.words[k] = lead_words[k];
    auto previous = lead.template get<sizeof(Item)>(sizeof(Lead) - sizeof(Item));
    uint32_t flags = 0;
#pragma unroll
    for (int k = 0; k < size; ++k) {
      const auto item = group.template get<sizeof(Item)>(k * sizeof(Item));
      if (item != previous) flags |= 1U << k;
      previous = item;
    }
    return flags;
  }
}

// Only the first `valid` items exist, and none before the group if it `starts_input`. `same` sees no others.
template <int size, class Item, class Same>
__device__ uint32_t flag_heads(const Item* items, int valid, bool starts_input, Same& same) {
  uint32_t flags = starts_input ? 1 : 0;
  if constexpr (std::is_same_v<Same, SameBits> && comparable_as_words<Item, size>) {
    flags |= flag_heads_by_bits<size>(items);
  } else {
#pragma unroll
    for (int k = 0; k < size; ++k) {
      if (k < valid && (k > 0 || !starts_input) && !same(items[k - 1], items[k])) flags |= 1U << k;
    }
  }
  return flags & __funnelshift_lc(~0U, 0, valid);  // The low `valid` bits, which may be all 32.
}

}  // namespace streak::device::detail
