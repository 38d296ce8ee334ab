// Adds up a count for each pair of numbers on a GPU: first in a block's own hash table, and then in one for all blocks.
#pragma once

#include "array/ops/executor.hpp"
#include "runs/items.hpp"
#include "support/thread_block.cuh"

namespace streak::array {

// A key has 128 bits, but a GPU swaps only 64 at once. So it is cut into three words, none of which is 0, and each is
// claimed alone. A word never changes once it is set, and a thread goes on only while all so far are its own.
struct alignas(32) TallySlot {
  using Word = unsigned long long;

  __device__ bool claim(uint64_t a, uint64_t b) {
    return claim_word(key[0], a | 1) && claim_word(key[1], b | 1) && claim_word(key[2], 4 | (b & 1) << 1 | (a & 1));
  }

  // In halves, since shared memory has no atomic addition of 64 bits.
  __device__ void add(uint64_t number) {
    const auto low = static_cast<uint32_t>(number);
    const uint32_t high = static_cast<uint32_t>(number >> 32) + (atomicAdd(&count[0], low) + low < low ? 1 : 0);
    if (high != 0) atomicAdd(&count[1], high);
  }

  __device__ bool is_used() const { return key[2] != 0; }
  __device__ Tally tally() const {
    return {(key[0] & ~Word{1}) | (key[2] & 1), (key[1] & ~Word{1}) | (key[2] >> 1 & 1),
            uint64_t{count[1]} << 32 | count[0]};
  }

  Word key[3];
  uint32_t count[2];

 private:
  __device__ static bool claim_word(Word& word, Word own) {
    Word seen = load_relaxed(word);
    if (seen == 0) seen = atomicCAS(&word, 0, own);
    return seen == 0 || seen == own;
  }
};

// False if so many slots in a row are other keys'. The number of slots is a power of two.
__device__ inline bool add_to_slots(TallySlot* slots, size_t size, int most_probes, Tally tally) {
  const uint64_t first = value_hash(tally.a, tally.b) >> 32;
  for (int probe = 0; probe < most_probes; ++probe) {
    TallySlot& slot = slots[(first + probe) & (size - 1)];
    if (!slot.claim(tally.a, tally.b)) continue;
    slot.add(tally.count);
    return true;
  }
  return false;
}

struct TallyTotals {
  uint32_t has_overflowed;  // The counts are then incomplete.
  uint32_t listed;
};

// The table of all blocks. It starts as zeros.
struct DeviceTallies {
  __device__ void add(Tally tally) const {
    constexpr int most_probes = 32;
    if (load_relaxed(totals->has_overflowed) == 0 && !add_to_slots(slots, size, most_probes, tally))
      store_relaxed(totals->has_overflowed, 1);
  }

  TallySlot* slots;
  size_t size;
  TallyTotals* totals;
};

struct BlockTallies {
  static constexpr uint32_t size = ThreadBlock::size;

  __device__ void add(uint64_t a, uint64_t b, uint64_t count) const {
    constexpr int most_probes = 4;
    if (!add_to_slots(slots, size, most_probes, {a, b, count})) all.add({a, b, count});
  }

  TallySlot* slots;
  DeviceTallies all;
};

}  // namespace streak::array
