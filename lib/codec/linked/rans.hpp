// The lanes' entropy coder: rANS with fixed tables, renormalised by bits. So a lane needs only two bytes for its state,
// and the low bits of numbers share its string of bits. As in zstd, that is written forward and read backward.
#pragma once

#include "codec/linked/preamble.hpp"

namespace streak::codec::linked {

inline constexpr uint32_t slot_bits = 11;
inline constexpr uint32_t slot_count = 1 << slot_bits;
inline constexpr uint32_t state_bits = 16;  // Of which the top one is set.
inline constexpr uint32_t least_state = 1 << (state_bits - 1);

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

// Takes a lane's symbols from the last to the first.
class RansWriter {
#ifdef __CUDA_ARCH__  // There each store is a transaction of its own, and must be aligned.
  using Unit = uint32_t;
#else
  using Unit = uint8_t;
#endif
  static constexpr uint32_t unit_bits = 8 * sizeof(Unit);

 public:
  static constexpr uint32_t bits_per_flush = 64 - unit_bits;

  RansWriter() = default;
  explicit STREAK_HOST_DEVICE RansWriter(uint32_t* words) : next_{reinterpret_cast<Unit*>(words)} {}

  STREAK_HOST_DEVICE bool has_passed(const uint32_t* word) const { return next_ > reinterpret_cast<const Unit*>(word); }

  constexpr void put_bits(uint64_t bits, uint32_t count) {
    pending_ |= bits << pending_bits_;
    pending_bits_ += count;
  }

  constexpr void put_symbol(const EncodeEntry& entry) {
    const uint32_t count = (state + entry.bits_bias) >> state_bits;
    const uint32_t kept = state >> count;
    put_bits(state - (kept << count), count);
    state =
        kept + entry.first_slot + static_cast<uint32_t>(uint64_t{kept} * entry.reciprocal >> 31) * entry.other_slots;
  }

  STREAK_HOST_DEVICE void flush() {
#ifdef __CUDA_ARCH__  // On the host a branch would be mispredicted.
    if (pending_bits_ < unit_bits) return;
    *next_ = static_cast<uint32_t>(pending_);
#else
    memcpy(next_, &pending_, sizeof pending_);
#endif
    next_ += pending_bits_ / unit_bits;
    pending_ >>= pending_bits_ / unit_bits * unit_bits;
    pending_bits_ %= unit_bits;
  }

  // Returns the size in bytes of the lane that began at `words`. The state's top bit marks its end.
  STREAK_HOST_DEVICE uint32_t finish(const uint32_t* words) {
    put_bits(state, state_bits);
    flush();
    *next_ = static_cast<Unit>(pending_);
    const auto units = static_cast<size_t>(next_ - reinterpret_cast<const Unit*>(words));
    return static_cast<uint32_t>(units * sizeof(Unit) + (pending_bits_ + 7) / 8);
  }

  uint32_t state = least_state;

 private:
  uint32_t pending_bits_ = 0;
  uint64_t pending_ = 0;
  Unit* next_ = nullptr;
};

struct alignas(8) DecodeEntry {
  static constexpr uint32_t spare_bits = state_bits - 1 - slot_bits;
  static constexpr uint32_t bias_bits = state_bits - spare_bits;

  DecodeEntry() = default;
  STREAK_HOST_DEVICE DecodeEntry(uint32_t first, uint32_t count)
      : first_slot{static_cast<uint16_t>(first)},
        slots{static_cast<uint16_t>(count)},
        bits_bias{static_cast<uint16_t>((EncodeEntry::most_bits(count) << bias_bits) + (2U << floor_log2(count)) - 1)},
        next_table{0} {}

  // How many bits make a whole state of what is kept. Counting its zeros would take longer.
  constexpr uint32_t bits_for(uint32_t kept) const { return (bits_bias - (kept >> spare_bits)) >> bias_bits & 15; }

  uint16_t first_slot;
  uint16_t slots;
  uint16_t bits_bias;
  uint16_t next_table;  // After a token: in bytes from the first.
};

// Gives the 8 bytes before a place that goes back by at most 8 at a time.
class ByteWindow {
 public:
  ByteWindow() = default;
#ifdef __CUDA_ARCH__
  // A GPU loads aligned words, each a turn ahead. So it touches up to 15 bytes more on either side.
  __device__ ByteWindow(const std::byte* bytes, uint32_t end)
      : index_{(lead(bytes) + end) / 8}, words_{word(bytes, 2), word(bytes, 1), word(bytes, 0)} {}

  __device__ uint64_t before(const std::byte* bytes, uint32_t end) {
    const uint32_t place = lead(bytes) + end;
    if (std::exchange(index_, place / 8) != place / 8) words_ = {word(bytes, 2), words_[0], words_[1]};
    return words_[1] >> place % 8 * 8 | words_[2] << 1 << (63 - place % 8 * 8);
  }

 private:
  __device__ static uint32_t lead(const std::byte* bytes) { return reinterpret_cast<uintptr_t>(bytes) % 8; }
  __device__ uint64_t word(const std::byte* bytes, uint32_t back) const {
    return __ldg(reinterpret_cast<const uint64_t*>(bytes - lead(bytes)) - back + index_);
  }

  uint32_t index_ = 0;
  std::array<uint64_t, 3> words_{};
#else
  constexpr ByteWindow(const std::byte* /*bytes*/, uint32_t /*end*/) {}
  static uint64_t before(const std::byte* bytes, uint32_t end) { return load_word(bytes + end - 8); }
#endif
};

// Reads a lane. One word holds the state at its bottom and the next bits at its top, so one rotation moves them over.
class RansReader {
 public:
  static constexpr uint32_t bits_per_refill = 64 - state_bits;

  RansReader() = default;
  // The lane's last byte is not 0, and has 8 bytes or more before it, as it has after any preamble.
  STREAK_HOST_DEVICE RansReader(const std::byte* bytes, uint32_t end)
      : position_{static_cast<int32_t>(8 * (end - 1) + bit_width(static_cast<uint32_t>(bytes[end - 1])))},
        window_{bytes, end} {
    refill(bytes);
    shift_in(0, state_bits);
  }

  // A damaged lane may be read past its start. It then gets other bits of the payload, and never ends well.
  STREAK_HOST_DEVICE void refill(const std::byte* bytes) {
    // NOLINTNEXTLINE(readability-static-accessed-through-instance): on a GPU it has a state.
    const uint64_t window = window_.before(bytes, static_cast<uint32_t>(max_of((position_ + 7) >> 3, 8)))
                            << (-position_ & 7);
    word_ = (window & ~state_mask) | (word_ & state_mask);
  }

  constexpr uint32_t state() const { return word_ & state_mask; }
  constexpr int32_t position() const { return position_; }
  constexpr uint32_t slot() const { return word_ % slot_count; }

  constexpr void take_symbol(const DecodeEntry& entry) {
    const uint32_t kept = entry.slots * (state() >> slot_bits) + slot() - entry.first_slot;
    shift_in(kept, entry.bits_for(kept));
  }

  // At the end of what one refill gives.
  constexpr uint32_t take_last_bits(uint32_t count) {
    position_ -= static_cast<int32_t>(count);
    return static_cast<uint32_t>(word_ >> 1 >> (63 - count));
  }

  // Whether it has ended at byte `start`, as an encoder begins.
  constexpr bool is_at(uint32_t start) const { return state() == least_state && std::cmp_equal(position_, 8 * start); }

 private:
  static constexpr uint64_t state_mask = (1 << state_bits) - 1;

  constexpr void shift_in(uint32_t kept, uint32_t count) {
    const uint64_t word = (word_ & ~state_mask) | kept;
    word_ = word << count | word >> (-count & 63);
    position_ -= static_cast<int32_t>(count);
  }

  uint64_t word_ = 0;
  int32_t position_ = 0;  // In bits, of those not yet taken.
  ByteWindow window_;
};

}  // namespace streak::codec::linked
