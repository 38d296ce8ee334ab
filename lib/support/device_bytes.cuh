// Bytes at any address in a GPU's memory, moved as aligned vectors.
#pragma once

#include "support/thread_block.cuh"

namespace streak {

// It touches up to 15 bytes more on either side.
__device__ inline uint4 load_unaligned(const std::byte* from) {
  const auto lead = static_cast<uint32_t>(reinterpret_cast<uintptr_t>(from) % sizeof(uint4));
  const auto* vectors = reinterpret_cast<const uint4*>(from - lead);
  const uint4 low = __ldg(vectors);
  const uint4 high = __ldg(vectors + min_of(lead, 1));
  std::array<uint32_t, 8> words{low.x, low.y, low.z, low.w, high.x, high.y, high.z, high.w};
  unrolled<6>([&](uint32_t at) { words[at] = (lead & 8) != 0 ? words[at + 2] : words[at]; });
  unrolled<5>([&](uint32_t at) { words[at] = (lead & 4) != 0 ? words[at + 1] : words[at]; });
  const auto word = [&](uint32_t at) { return __funnelshift_r(words[at], words[at + 1], 8 * lead); };
  return {word(0), word(1), word(2), word(3)};
}

// The four bytes from `at` on, with zeros for those after the last. It touches no byte outside.
__device__ inline uint32_t load_four(ByteView bytes, uint32_t at) {
  const std::byte* from = bytes.data() + at;
  const auto lead = static_cast<uint32_t>(reinterpret_cast<uintptr_t>(from) % sizeof(uint32_t));
  if (at >= lead && at - lead + 2 * sizeof(uint32_t) <= bytes.size()) {
    const auto* pair = reinterpret_cast<const uint32_t*>(from - lead);
    return __funnelshift_r(__ldg(pair), __ldg(pair + 1), 8 * lead);
  }
  uint32_t word = 0;
  unrolled<4>(
      [&](uint32_t byte) { word |= at + byte < bytes.size() ? static_cast<uint32_t>(from[byte]) << 8 * byte : 0; });
  return word;
}

// By so many blocks. It touches no byte outside.
__device__ inline void copy_bytes(ByteView from, std::byte* to, Share blocks) {
  constexpr uint32_t vector = sizeof(uint4);
  // Whole lines of the cache, since the stores may cross the bus.
  constexpr uint32_t line = 128;
  const auto size = static_cast<uint32_t>(from.size());
  const uint32_t first = min_of(vector + static_cast<uint32_t>(-reinterpret_cast<uintptr_t>(to + vector) % line), size);
  const uint32_t last = first + (max_of(size - first, vector) - vector) / vector * vector;
  const uint32_t thread = blocks.index * ThreadBlock::size + ThreadBlock::rank();
  if (const uint32_t at = thread < first ? thread : last + thread - first; at < size) to[at] = *(from.data() + at);
#pragma unroll 4
  for (uint32_t at = first + thread * vector; at < last; at += blocks.count * ThreadBlock::size * vector)
    *reinterpret_cast<uint4*>(to + at) = load_unaligned(from.data() + at);
}

}  // namespace streak
