// Strings of bits, for the codings that the host and a GPU share.
#pragma once

#include "support/thread_group.hpp"

namespace streak::codec {

constexpr uint32_t zigzag(int32_t number) {
  return static_cast<uint32_t>(number) << 1 ^ static_cast<uint32_t>(number >> 31);
}
constexpr int32_t unzigzag(uint32_t code) { return static_cast<int32_t>(code >> 1 ^ -(code & 1)); }

// Reads the lowest bit first. Past the end, the host reads zeros.
struct BitSource {
  // Fewer than 32.
  STREAK_HOST_DEVICE uint32_t peek(uint32_t count) const { return word() & ((1U << count) - 1); }

#ifdef __CUDA_ARCH__  // There a payload has a margin. What is read of that lies in no valid field.
  __device__ uint32_t word() const {
    const auto lead = static_cast<uint32_t>(reinterpret_cast<uintptr_t>(bytes) % 4);
    const uint32_t place = position + 8 * lead;
    const uint32_t* pair = reinterpret_cast<const uint32_t*>(bytes - lead) + min_of(place / 32, (size + lead) / 4);
    return __funnelshift_r(__ldg(pair), __ldg(pair + 1), place);
  }
#else
  uint32_t word() const {
    const uint32_t first = position / 8;
    uint64_t word = 0;
    if (first + sizeof word <= size) {
      memcpy(&word, bytes + first, sizeof word);
    } else {
      for (uint32_t at = first; at < size; ++at) word |= static_cast<uint64_t>(bytes[at]) << 8 * (at - first);
    }
    return static_cast<uint32_t>(word >> position % 8);
  }
#endif

  STREAK_HOST_DEVICE uint32_t take(uint32_t count) {
    const uint32_t bits = peek(count);
    position += count;
    return bits;
  }

  constexpr BitSource from(uint32_t start) const { return {bytes, size, start}; }

  const std::byte* bytes;
  uint32_t size;
  uint32_t position = 0;  // In bits.
};

// Sets bits in words that start as zeros, beside other threads that do.
template <class Group>
struct BitSink {
  STREAK_HOST_DEVICE void put(uint32_t bits, uint32_t count) {
    const uint64_t shifted = uint64_t{bits} << position % 32;
    Group::atomic_or(words[position / 32], static_cast<uint32_t>(shifted));
    if (shifted >> 32 != 0) Group::atomic_or(words[position / 32 + 1], static_cast<uint32_t>(shifted >> 32));
    position += count;
  }

  constexpr BitSink after(uint32_t bits) const { return {words, position + bits}; }

  uint32_t* words;
  uint32_t position;
};

}  // namespace streak::codec
