// The lanes' entropy coder: rANS with fixed tables, renormalised by bits. So a lane needs only two bytes for its state,
// and the low bits of numbers share its string of bits. As in zstd, that is written forward and read backward.
#pragma once

#include <bit>

#include "codec/linked/preamble.hpp"

namespace streak::codec::linked {

inline constexpr uint32_t slot_bits = 11;
inline constexpr uint32_t slot_count = 1 << slot_bits;
inline constexpr uint32_t state_bits = 16;  // Of which the top one is set.
inline constexpr uint32_t least_state = 1 << (state_bits - 1);

template <class T>
using ByTableAndSymbol = std::array<std::array<T, symbol_count>, table_count>;

// A warp shares out the slots, and calls give(symbol, first slot, slots) for each symbol of the weights, or for symbol
// 0.
template <class Group, class Give>
STREAK_HOST_DEVICE void share_slots(const Weights& weights, uint32_t thread, const Give& give) {
  uint64_t sum = 0;
  uint32_t used = 0;
  uint32_t heaviest = UINT8_MAX;  // Its weight, and below that its symbol's complement, so that the first one wins.
  for (uint32_t symbol = thread; symbol < weights.size; symbol += Group::warp_size) {
    sum += count_for(weights.of[symbol]);
    used += weights.of[symbol] > 0 ? 1U : 0U;
    heaviest = max_of(heaviest, uint32_t{weights.of[symbol]} << 8 | (UINT8_MAX - symbol));
  }
  heaviest = UINT8_MAX - Group::warp_max(heaviest) % 256;
  const uint64_t scale = (uint64_t{slot_count - Group::warp_sum(used)} << 40) / max_of(Group::warp_sum(sum), 1);
  const auto slots_of = [&](uint32_t symbol) {
    const uint32_t count = symbol < weights.size ? count_for(weights.of[symbol]) : 0;
    return max_of(static_cast<uint32_t>(count * scale >> 40), min_of(count, 1));
  };
  uint32_t given = 0;
  for (uint32_t symbol = thread; symbol < weights.size; symbol += Group::warp_size) given += slots_of(symbol);
  const uint32_t spare = slot_count - Group::warp_sum(given);
  const uint32_t size = max_of(weights.size, 1);
  for (uint32_t symbol = thread, first = 0; symbol - thread < size; symbol += Group::warp_size) {
    const uint32_t slots = slots_of(symbol) + (symbol == heaviest ? spare : 0);
    const uint32_t before = first + Group::warp_exclusive_sum(slots);
    if (symbol < size) give(symbol, before, slots);
    first += Group::warp_sum(slots);
  }
}

// A symbol's slots, in the form that needs neither a division nor a branch.
struct EncodeEntry {
  EncodeEntry() = default;
  STREAK_HOST_DEVICE EncodeEntry(uint32_t first, uint32_t slots)
      : bits_bias{(most_bits(slots) << state_bits) - least_kept(slots)},
        reciprocal{((1U << 31) + slots - 1) / slots},
        first_slot{first},
        other_slots{slot_count - slots} {}

  // A symbol takes this many bits, or one fewer.
  STREAK_HOST_DEVICE static uint32_t most_bits(uint32_t slots) { return slot_bits - floor_log2(slots); }
  STREAK_HOST_DEVICE static uint32_t least_kept(uint32_t slots) {
    return least_state / slot_count * slots << most_bits(slots);
  }

  alignas(16) uint32_t bits_bias;  // Added to the state, it gives above `state_bits` how many bits must leave first.
  uint32_t reciprocal;
  uint32_t first_slot;
  uint32_t other_slots;
};

// Appends bits to words of memory.
class BitWriter {
 public:
  BitWriter() = default;

#ifdef __CUDA_ARCH__  // There each store is a transaction of its own, and a shift has 32 bits.
  static constexpr uint32_t bits_per_flush = 32;

  explicit __device__ BitWriter(uint32_t* words) : start_{words}, next_{words} {}

  // The low ones of `bits`.
  __device__ void put_bits(uint32_t bits, uint32_t count) {
    low_ = __funnelshift_r(low_, high_, count);
    high_ = __funnelshift_r(high_, bits, count);
    pending_bits_ += count;
  }

  __device__ void flush() {
    if (pending_bits_ < 32) return;
    *next_++ = __funnelshift_rc(low_, high_, 64 - pending_bits_);
    pending_bits_ -= 32;
  }

  __device__ uint32_t stored_bytes() const { return static_cast<uint32_t>(next_ - start_) * sizeof(uint32_t); }

  // After a flush. Returns the size in bytes.
  __device__ uint32_t finish() {
    *next_ = __funnelshift_rc(high_, 0, 32 - pending_bits_);
    return stored_bytes() + (pending_bits_ + 7) / 8;
  }

 private:
  uint32_t* start_ = nullptr;
  uint32_t* next_ = nullptr;
  uint32_t pending_bits_ = 0;
  uint32_t high_ = 0;  // They are at the top of these two.
  uint32_t low_ = 0;
#else  // On the host a branch would be mispredicted.
  static constexpr uint32_t bits_per_flush = 56;

  explicit BitWriter(uint32_t* words) : start_{reinterpret_cast<uint8_t*>(words)}, next_{start_} {}

  void put_bits(uint32_t bits, uint32_t count) { put_clean_bits(bits - (bits >> count << count), count); }
  // With none set above them.
  void put_clean_bits(uint64_t bits, uint32_t count) {
    pending_ |= bits << pending_bits_;
    pending_bits_ += count;
  }

  void flush() {
    memcpy(next_, &pending_, sizeof pending_);
    next_ += pending_bits_ / 8;
    pending_ >>= pending_bits_ / 8 * 8;
    pending_bits_ %= 8;
  }

  uint32_t stored_bytes() const { return static_cast<uint32_t>(next_ - start_); }

  uint32_t finish() {
    *next_ = static_cast<uint8_t>(pending_);
    return stored_bytes() + (pending_bits_ + 7) / 8;
  }

 private:
  uint8_t* start_ = nullptr;
  uint8_t* next_ = nullptr;
  uint32_t pending_bits_ = 0;
  uint64_t pending_ = 0;
#endif
};

// Takes a lane's symbols from the last to the first.
class RansWriter : public BitWriter {
 public:
  using BitWriter::BitWriter;

  STREAK_HOST_DEVICE void put_symbol(const EncodeEntry& entry) {
    const uint32_t count = (state + entry.bits_bias) >> state_bits;
    const uint32_t kept = state >> count;
    put_bits(state, count);
    state =
        kept + entry.first_slot + static_cast<uint32_t>(uint64_t{kept} * entry.reciprocal >> 31) * entry.other_slots;
  }

  // Returns the lane's size in bytes. The state's top bit marks its end.
  STREAK_HOST_DEVICE uint32_t finish_lane() {
    put_bits(state, state_bits);
    flush();
    return finish();
  }

  uint32_t state = least_state;
};

// A symbol's slots, in the form that leaves the fewest steps between one symbol and the next.
struct alignas(16) DecodeEntry {
  DecodeEntry() = default;
  STREAK_HOST_DEVICE DecodeEntry(uint32_t first, uint32_t count)
      : slots{count},
        first_slot{first},
        bits_bias{(EncodeEntry::most_bits(count | 1) << state_bits) +
                  (2 * least_state / slot_count << floor_log2(count | 1)) - 1 + first},
        after{0} {}

  // The state without the symbol, and how many bits make a whole one of that. Counting its zeros would take longer.
  struct Kept {
    uint32_t state;
    uint32_t missing_bits;
  };
  constexpr Kept take_from(uint32_t state) const {
    const uint32_t scaled = slots * (state >> slot_bits) + state % slot_count;
    return {scaled - first_slot, (bits_bias - scaled) >> state_bits};
  }

  // Of a token. The two fit in one word.
  constexpr void set_after(uint32_t table, NumberCounts taken) { after = table * slot_count | taken.word; }
  constexpr uint32_t next_table_at() const { return after & table_mask; }  // In slots.
  constexpr NumberCounts numbers_taken() const { return {after & ~table_mask}; }

  uint32_t slots;
  uint32_t first_slot;
  uint32_t bits_bias;
  uint32_t after;

 private:
  static constexpr uint32_t table_mask = 15 * slot_count;
  static_assert((table_mask & (1U << NumberCounts::bits | 1U << 2 * NumberCounts::bits)) == 0);
};

// The top bit of a lane's last byte, which is the state's, marks its end.
STREAK_HOST_DEVICE inline uint32_t bits_up_to_mark(const std::byte* bytes, uint32_t end) {
  return 8 * (end - 1) + bit_width(static_cast<uint32_t>(bytes[end - 1]));
}

// Reads a lane on the host. One word holds the state at its bottom and the next bits at its top, so one rotation moves
// them over.
class RansReader {
 public:
  static constexpr uint32_t bits_per_refill = 64 - state_bits;

  // The lane's last byte is not 0, and has 8 bytes or more before it, as it has after any preamble.
  RansReader(const std::byte* bytes, uint32_t end)
      : bytes_{bytes}, position_{static_cast<int32_t>(bits_up_to_mark(bytes, end))} {
    refill();
    shift_in({0, state_bits});
  }

  // A damaged lane may be read past its start. It then gets other bits of the payload, and never ends well.
  void refill() {
    const uint64_t window = load_word(bytes_ + max_of((position_ + 7) >> 3, 8) - 8) << (-position_ & 7);
    word_ = (window & ~state_mask) | (word_ & state_mask);
  }

  uint32_t state() const { return word_ & state_mask; }
  int32_t position() const { return position_; }

  void shift_in(DecodeEntry::Kept kept) {
    word_ = std::rotl((word_ & ~state_mask) | kept.state, static_cast<int>(kept.missing_bits));
    position_ -= static_cast<int32_t>(kept.missing_bits);
  }

  // At the end of what one refill gives.
  uint32_t take_last_bits(uint32_t count) {
    position_ -= static_cast<int32_t>(count);
    return static_cast<uint32_t>(word_ >> 1 >> (63 - count));
  }

 private:
  static constexpr uint64_t state_mask = (1 << state_bits) - 1;

  const std::byte* bytes_;
  uint64_t word_ = 0;
  int32_t position_;  // In bits, of those not yet taken.
};

}  // namespace streak::codec::linked
