// A vector holds the rANS states of many lanes. Highway compiles this file once for each instruction set.
#include "codec/linked/cpu_steps.hpp"
#include "support/instruction_set.hpp"

// clang-format off
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "codec/linked/cpu_encode_lanes.cpp"
#include <hwy/foreach_target.h>  // NOLINT(misc-header-include-cycle)
#include <hwy/highway.h>
#include "codec/vectors.hpp"
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace streak::codec::linked::HWY_NAMESPACE {
namespace {

using namespace codec::HWY_NAMESPACE;

// An `EncodeEntry` in one number. The slots are counted from the top, so that 0 stands for no symbol.
constexpr int field_bits = 12;

int32_t packed(const EncodeEntry& entry) {
  const uint32_t most_bits = (entry.bits_bias + (1U << state_bits) - 1) >> state_bits;
  return static_cast<int32_t>(entry.first_slot | entry.other_slots << field_bits | most_bits << 2 * field_bits);
}

// For each lane of a vector, up to 32 bits.
struct Bits {
  Ints value;
  Ints count;
};

HWY_INLINE Bits joined(Bits low, Bits high) {
  return {hn::Or(low.value, shift_left(high.value, low.count)), low.count + high.count};
}

// It is `RansWriter::put_symbol`, but returns the bits.
HWY_INLINE Bits put_symbol(Ints& state, Ints entry) {
  const Ints field = all((1 << field_bits) - 1);
  const Ints other_slots = hn::And(hn::ShiftRight<field_bits>(entry), field);
  const Ints slots = all(slot_count) - other_slots;
  const Ints most_bits = hn::ShiftRight<2 * field_bits>(entry);
  const Ints least_kept = shift_left(slots * all(least_state / slot_count), most_bits);
  const Ints count = hn::IfThenElse(state < least_kept, most_bits - all(1), most_bits);
  const Ints kept = shift_right(state, count);
  const Bits bits{state - shift_left(kept, count), count};
  state = kept + hn::And(entry, field) + divide(kept, slots) * other_slots;
  return bits;
}

// Codes the tokens of up to `size` lanes in step, a piece at a time so that it stays in the cache.
class LaneGroup {
 public:
  static constexpr uint32_t size = 16;

  LaneGroup(const LaneWriter& writer, const ByTableAndSymbol<int32_t>& entries, uint32_t first)
      : writer_{&writer}, entries_{&entries}, first_{first}, count_{std::min(size, lane_count(writer.runs) - first)} {}

  void encode() {
    states_.fill(least_state);
    for (uint32_t lane = 0; lane < count_; ++lane) {
      writers_[lane] = writer_->encode_numbers(first_ + lane);
      states_[lane] = static_cast<int32_t>(writers_[lane].state);
    }
    for (uint32_t end = lane_runs; end > 0; end -= piece_runs) {
      look_up_entries(end - piece_runs);
      put_symbols();
      for (uint32_t lane = 0; lane < count_; ++lane) put_bits(lane);
    }
    for (uint32_t lane = 0; lane < count_; ++lane) {
      writers_[lane].state = static_cast<uint32_t>(states_[lane]);
      writer_->sizes[first_ + lane] = writers_[lane].finish_lane();
    }
  }

 private:
  static constexpr uint32_t piece_runs = 128;
  using ByLane = std::array<int32_t, size>;

  // The bits of four symbols.
  struct FourSymbols {
    ByLane low, high, count;
  };

  // Without gathers, which are slower on many processors.
  void look_up_entries(uint32_t start) {
    const auto& entries = *entries_;
    if (count_ < size || writer_->runs_in(first_ + size - 1) < lane_runs) piece_ = {};
    for (uint32_t lane = 0; lane < count_; ++lane) {
      const size_t first = size_t{first_ + lane} * lane_runs + start;
      const uint8_t* tokens = writer_->symbols.tokens + first;
      const uint8_t* contexts = writer_->symbols.contexts + first;
      const size_t runs = std::clamp(writer_->runs_in(first_ + lane), start, start + piece_runs) - start;
#pragma GCC unroll 8
      for (size_t at = 0; at < runs; ++at) piece_[at][lane] = entries[contexts[at]][tokens[at]];
    }
  }

  void put_symbols() {
    for (size_t four = 0; four < bits_.size(); ++four) {
      for (size_t lane = 0; lane < size; lane += vector_size) {
        Ints state = load(&states_[lane]);
        const auto put_two = [&](size_t last) HWY_ATTR {
          const Bits earlier = put_symbol(state, load(&piece_[last][lane]));
          return joined(earlier, put_symbol(state, load(&piece_[last - 1][lane])));
        };
        const Bits low = put_two(piece_runs - 1 - 4 * four);
        const Bits high = put_two(piece_runs - 3 - 4 * four);
        store(state, &states_[lane]);
        const Bits both = joined(low, high);
        store(both.value, &bits_[four].low[lane]);
        store(shift_right(hn::ShiftRight<1>(high.value), all(31) - low.count), &bits_[four].high[lane]);
        store(both.count, &bits_[four].count[lane]);
      }
    }
  }

  void put_bits(uint32_t lane) {
    static_assert(4 * slot_bits <= RansWriter::bits_per_flush);
    RansWriter writer = writers_[lane];
#pragma GCC unroll 4
    for (const FourSymbols& four : bits_) {
      writer.put_clean_bits(static_cast<uint32_t>(four.low[lane]) | static_cast<uint64_t>(four.high[lane]) << 32,
                            static_cast<uint32_t>(four.count[lane]));
      writer.flush();
    }
    writers_[lane] = writer;
  }

  const LaneWriter* writer_;
  const ByTableAndSymbol<int32_t>* entries_;
  uint32_t first_;
  uint32_t count_;
  std::array<RansWriter, size> writers_;
  alignas(64) ByLane states_;
  std::array<ByLane, piece_runs> piece_;
  std::array<FourSymbols, piece_runs / 4> bits_;
};

HWY_FLATTEN void encode_lanes(const LaneWriter& writer) {
  constexpr uint32_t fewest_for_a_group = 4;
  const uint32_t count = lane_count(writer.runs);
  uint32_t lane = 0;
  if (vector_size >= 4 && count >= fewest_for_a_group) {
    ByTableAndSymbol<int32_t> entries;
    for (size_t table = 0; table < context_count; ++table) {
      std::ranges::transform(std::span{(*writer.entries)[table]}.first(token_count), entries[table].begin(), packed);
    }
    for (; lane + fewest_for_a_group <= count; lane += LaneGroup::size) LaneGroup{writer, entries, lane}.encode();
  }
  for (; lane < count; ++lane) writer.encode(lane);
}

}  // namespace
}  // namespace streak::codec::linked::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace streak::codec::linked {

void encode_lanes(const LaneWriter& lanes) { STREAK_DISPATCH(encode_lanes)(lanes); }

}  // namespace streak::codec::linked
#endif
