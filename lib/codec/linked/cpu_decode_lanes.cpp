// A vector holds the rANS states of many lanes. Highway compiles this file once for each instruction set.
#include "codec/linked/cpu_steps.hpp"
#include "support/instruction_set.hpp"

// clang-format off
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "codec/linked/cpu_decode_lanes.cpp"
#include <hwy/foreach_target.h>  // NOLINT(misc-header-include-cycle)
#include <hwy/highway.h>
#include "codec/vectors.hpp"
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace streak::codec::linked::HWY_NAMESPACE {
namespace {

using namespace codec::HWY_NAMESPACE;

using Numbers = std::array<uint32_t, NumberLists::words_for(lane_runs) + 2 * LabelledRuns::margin>;

NumberLists lists_in(Numbers& numbers) { return {numbers.data() + LabelledRuns::margin, lane_runs}; }

// Walks the lanes' bounds, and refuses the damaged ones.
class Lanes {
 public:
  Lanes(BitSource source, const Outline& outline, uint64_t offset)
      : source_{source}, outline_{&outline}, offset_{offset}, end_{outline.size} {}

  IndexRange take(uint32_t lane) {
    const uint32_t start = end_;
    end_ += source_.from(outline_->lane_size_at(lane)).peek(outline_->lane_size_bits);
    if (!is_lane(source_, start, end_)) refuse(offset_, "lane {} has a wrong size", lane);
    return {start, end_};
  }

  void require_end(bool ends_well, uint32_t lane, IndexRange bytes) const {
    if (!ends_well) refuse(offset_ + bytes.first, "lane {} is damaged", lane);
  }

  void finish() const {
    if (end_ < source_.size) refuse(offset_ + end_, "{} stray bytes after the last lane", source_.size - end_);
  }

  const std::byte* bytes() const { return source_.bytes; }

 private:
  BitSource source_;
  const Outline* outline_;
  uint64_t offset_;
  uint32_t end_;
};

// It is `RansReader`, for a vector of lanes.
struct Readers {
  static constexpr uint32_t bits_per_refill = 25;

  HWY_INLINE void refill(const std::byte* bytes) {
    const Ints word_end = hn::Max(hn::ShiftRight<3>(position + all(7)), all(sizeof(int32_t)));
    const Ints word =
        hn::GatherOffset(IntTag{}, reinterpret_cast<const int32_t*>(bytes), word_end - all(sizeof(int32_t)));
    next_bits = shift_left(word, hn::And(hn::Neg(position), all(7)));
  }

  HWY_INLINE Ints take_bits(Ints count) {
    const Ints bits = shift_right(shift_right(next_bits, all(1)), all(31) - count);
    next_bits = shift_left(next_bits, count);
    position -= count;
    return bits;
  }

  HWY_INLINE void shift_in(Ints kept) {
    constexpr int fraction_bits = 23;
    constexpr int exponent_bias = 127;
    const Ints as_float = hn::BitCast(IntTag{}, hn::ConvertTo(hn::RebindToFloat<IntTag>{}, kept));
    const Ints count = all(exponent_bias + state_bits - 1) - hn::ShiftRight<fraction_bits>(as_float);
    state = hn::Or(shift_left(kept, count), take_bits(count));
  }

  Ints state;
  Ints position;
  Ints next_bits;
};

// Reads up to `size` whole lanes in step. They fill several vectors, so that one's wait for its tables hides another's.
class LaneGroup {
 public:
  static constexpr uint32_t size = 32;

  LaneGroup(const DecodeTables& tables, Lanes& lanes) : tables_{&tables}, lanes_{&lanes} {
    for (uint32_t table = 0; table < table_count; ++table) {
      for (uint32_t symbol = 0; symbol < std::max(tables.weights[table].size, 1U); ++symbol) {
        const DecodeEntry& entry = tables.entries[table][symbol];
        const NumberCounts taken = entry.numbers_taken();
        const uint32_t next_table = entry.next_table_at() / slot_count;
        entries_[table << symbol_bits | symbol] = entry.first_slot | (entry.slots - 1U) % slot_count << slot_bits |
                                                  next_table << next_table_at |
                                                  (taken[moves] | taken[lengths] << 1 | taken[links] << 2) << taken_at;
      }
    }
  }

  void decode(uint32_t first, uint32_t count, ResolvedRuns& resolved) {
    std::array<IndexRange, size> bounds;
    for (uint32_t lane = 0; lane < size; ++lane) {
      bounds[lane] = lane < count ? lanes_->take(first + lane) : bounds[0];
      const RansReader reader{lanes_->bytes(), bounds[lane].last};
      states_[lane] = static_cast<int32_t>(reader.state());
      positions_[lane] = reader.position();
    }
    used_ = divide_up(count, lanes_at_once) * lanes_at_once;
    read_tokens();
    for (uint32_t table = context_count; table < table_count; ++table) read_numbers(table);
    for (uint32_t lane = 0; lane < count; ++lane) {
      const bool ends_well =
          std::cmp_equal(states_[lane], least_state) && std::cmp_equal(positions_[lane], 8 * bounds[lane].first);
      lanes_->require_end(ends_well, first + lane, bounds[lane]);
      resolve(lane, resolved);
    }
  }

 private:
  using ByLane = std::array<int32_t, size>;

  static constexpr uint32_t lanes_at_once = vector_size;
  static constexpr int symbol_bits = 7;
  // An entry is one number: the first slot, the slots less one, the next table, and a bit for each number taken.
  static constexpr int next_table_at = 2 * slot_bits;
  static constexpr int taken_at = next_table_at + 4;

  struct Symbols {
    Ints symbol;
    Ints entry;
    Ints kept;
  };

  HWY_INLINE Symbols look_up_symbols(Ints table, Ints state) const {
    const Ints slot = hn::And(state, all(slot_count - 1));
    const auto* by_slot = reinterpret_cast<const int32_t*>(tables_->symbols.data());
    const Ints symbol =
        hn::And(hn::GatherOffset(IntTag{}, by_slot, hn::ShiftLeft<slot_bits>(table) + slot), all(UINT8_MAX));
    const auto* entries = reinterpret_cast<const int32_t*>(entries_.data());
    const Ints entry = hn::GatherIndex(IntTag{}, entries, hn::ShiftLeft<symbol_bits>(table) + symbol);
    const Ints slots = hn::And(hn::ShiftRight<slot_bits>(entry), all(slot_count - 1)) + all(1);
    return {symbol, entry, slots * hn::ShiftRight<slot_bits>(state) + slot - hn::And(entry, all(slot_count - 1))};
  }

  HWY_INLINE Readers load_readers(size_t lane) const {
    return {load(&states_[lane]), load(&positions_[lane]), load(&next_bits_[lane])};
  }

  HWY_INLINE void store_readers(const Readers& readers, size_t lane) {
    store(readers.state, &states_[lane]);
    store(readers.position, &positions_[lane]);
    store(readers.next_bits, &next_bits_[lane]);
  }

  void read_tokens() {
    static_assert(2 * slot_bits <= Readers::bits_per_refill);
    ByLane contexts{};
    counts_ = next_bits_ = {};
    for (size_t run = 0; run < lane_runs; ++run) {
      for (size_t lane = 0; lane < used_; lane += lanes_at_once) {
        Readers readers = load_readers(lane);
        const Symbols found = look_up_symbols(load(&contexts[lane]), readers.state);
        if (run % 2 == 0) readers.refill(lanes_->bytes());
        readers.shift_in(found.kept);
        store_readers(readers, lane);
        store(hn::And(hn::ShiftRight<next_table_at>(found.entry), all(15)), &contexts[lane]);
        constexpr int bits = NumberCounts::bits;
        const Ints spread = hn::ShiftRight<taken_at>(found.entry) * all(1 | 1 << (bits - 1) | 1 << (2 * bits - 2));
        store(load(&counts_[lane]) + hn::And(spread, all(1 | 1 << bits | 1 << 2 * bits)), &counts_[lane]);
        int32_t* four = &tokens_[run / 4][lane];
        store(hn::Or(run % 4 == 0 ? all(0) : load(four), shift_left(found.symbol, all(run % 4 * 8))), four);
      }
    }
  }

  uint32_t count_of(uint32_t table, size_t lane) const {
    return NumberCounts{static_cast<uint32_t>(counts_[lane])}[table];
  }

  void read_numbers(uint32_t table) {
    static_assert(most_low_bits <= Readers::bits_per_refill);
    ByLane counts{};
    for (size_t lane = 0; lane < used_; ++lane) counts[lane] = static_cast<int32_t>(count_of(table, lane));
    for (size_t index = 0, most = static_cast<size_t>(std::ranges::max(counts)); index < most; ++index) {
      for (size_t lane = 0; lane < used_; lane += lanes_at_once) {
        // A lane that has had its numbers keeps its whole state, and so takes no bits.
        const Mask goes_on = all(index) < load(&counts[lane]);
        if (hn::AllFalse(IntTag{}, goes_on)) continue;
        Readers readers = load_readers(lane);
        const Symbols found = look_up_symbols(all(table), readers.state);
        const Ints low_bits = hn::IfThenElseZero(goes_on, hn::Max(hn::ShiftRight<2>(found.symbol), all(1)) - all(1));
        readers.refill(lanes_->bytes());
        readers.shift_in(hn::IfThenElse(goes_on, found.kept, readers.state));
        if (!hn::AllFalse(IntTag{}, low_bits > all(Readers::bits_per_refill - slot_bits)))
          readers.refill(lanes_->bytes());
        const Ints high = shift_left(found.symbol - hn::ShiftLeft<2>(low_bits), low_bits);
        store(hn::Or(high, readers.take_bits(low_bits)), &numbers_[table - context_count][index][lane]);
        store_readers(readers, lane);
      }
    }
  }

  void resolve(size_t lane, ResolvedRuns& resolved) const {
    std::array<int32_t, lane_runs / 4> tokens;
    std::ranges::transform(tokens_, tokens.begin(), [lane](const ByLane& words) { return words[lane]; });
    Numbers numbers;
    const NumberLists lists = lists_in(numbers);
    for (uint32_t table = context_count; table < table_count; ++table) {
      for (uint32_t index = 0, count = count_of(table, lane); index < count; ++index) {
        lists.at(table, index) = static_cast<uint32_t>(numbers_[table - context_count][index][lane]);
      }
    }
    resolve_lane(resolved, reinterpret_cast<const uint8_t*>(tokens.data()), lists);
  }

  alignas(64) ByLane states_;
  ByLane positions_;
  ByLane next_bits_;
  ByLane counts_;
  std::array<uint32_t, table_count << symbol_bits> entries_;
  std::array<ByLane, lane_runs / 4> tokens_;
  std::array<std::array<ByLane, lane_runs>, table_count - context_count> numbers_;
  const DecodeTables* tables_;
  Lanes* lanes_;
  size_t used_ = 0;  // Lanes, in whole vectors.
};

static_assert(sizeof(LaneGroup) + alignof(LaneGroup) <= decode_scratch_bytes &&
              std::is_trivially_destructible_v<LaneGroup>);

HWY_FLATTEN void decode_lane(const DecodeTables& tables, Lanes& lanes, uint32_t lane, ResolvedRuns& resolved) {
  const IndexRange bytes = lanes.take(lane);
  LaneReader reader{tables, lanes.bytes(), bytes.last};
  std::array<uint32_t, lane_runs / 4> tokens;
  Numbers numbers;
  const uint32_t runs = std::min(static_cast<uint32_t>(resolved.runs.count) - lane * lane_runs, lane_runs);
  const NumberCounts counts = reader.read_tokens(runs, tokens.data());
  reader.read_numbers(counts, lists_in(numbers));
  lanes.require_end(reader.ends_well(bytes.first), lane, bytes);
  resolve_lane(resolved, reinterpret_cast<const uint8_t*>(tokens.data()), lists_in(numbers));
}

void decode_lanes(BitSource source, const Outline& outline, const DecodeTables& tables, ResolvedRuns& resolved,
                  Scratch scratch) {
  constexpr uint32_t fewest_for_a_group = 5;
  const auto runs = static_cast<uint32_t>(resolved.runs.count);
  const uint32_t whole = runs / lane_runs;
  Lanes lanes{source, outline, resolved.offset};
  uint32_t lane = 0;
  if (vector_size >= 8 && whole >= fewest_for_a_group) {
    scratch.next += -reinterpret_cast<uintptr_t>(scratch.next) % alignof(LaneGroup);
    LaneGroup& group = *new (scratch.next) LaneGroup{tables, lanes};
    for (uint32_t count = 0; lane + fewest_for_a_group <= whole; lane += count) {
      count = std::min(whole - lane, LaneGroup::size);
      group.decode(lane, count, resolved);
    }
  }
  for (; lane < lane_count(runs); ++lane) decode_lane(tables, lanes, lane, resolved);
  lanes.finish();
}

}  // namespace
}  // namespace streak::codec::linked::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace streak::codec::linked {

void decode_lanes(BitSource source, const Outline& outline, const DecodeTables& tables, ResolvedRuns& resolved,
                  Scratch scratch) {
  STREAK_DISPATCH(decode_lanes)(source, outline, tables, resolved, scratch);
}

}  // namespace streak::codec::linked
#endif
