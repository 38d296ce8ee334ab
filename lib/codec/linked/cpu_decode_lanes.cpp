// From lanes to runs. A token cannot be predicted, so no loop here branches on one. Highway compiles this file once for
// each instruction set.
#include "codec/linked/cpu_steps.hpp"
#include "support/instruction_set.hpp"

// clang-format off
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "codec/linked/cpu_decode_lanes.cpp"
#include <hwy/foreach_target.h>  // NOLINT(misc-header-include-cycle)
#include <hwy/highway.h>
#include "codec/linked/cpu_vectors.hpp"
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace streak::codec::linked::HWY_NAMESPACE {
namespace {

// It is `meaning_of`, for a vector of tokens.
struct Steps {
  explicit HWY_INLINE Steps(Ints token) {
    static_assert(tokens_per_skip == 6, "times 43, over 256");
    const Ints past_in_line = hn::Max(token - all(like_parent_in_line + 1 - tokens_per_skip), all(0));
    skip = hn::ShiftRight<8>(past_in_line * all(43));
    const Mask is_in_line = skip == all(0);
    const Ints turn = hn::IfThenElse(is_in_line, token, past_in_line - skip * all(tokens_per_skip) - all(1));
    const Ints most = hn::IfThenElse(is_in_line, all(most_move_in_line), all(most_move_after_skip));
    follows = hn::AndNot(turn > most, turn > all(-1));
    has_parent = hn::Or(follows, token > all(like_parent_in_line - 1));
    is_new = token == all(token_for({Kind::new_label}));
    is_listed = token == all(token_for({Kind::listed_label}));
    amount = hn::IfThenElseZero(follows, turn);
    takes_move = turn == most;
    takes_link = hn::Or(is_listed, skip == all(most_skip));
  }

  Ints skip, amount;
  Mask follows, has_parent, is_new, is_listed, takes_move, takes_link;
};

// Follows each run's link. Until `finish`, a label has beside it in its lowest bit whether its edge last went left.
class Resolver {
 public:
  Resolver(const LabelledRuns& runs, uint32_t stride, uint32_t label_count, uint64_t offset)
      : runs_{runs},
        tags_{reinterpret_cast<int32_t*>(runs.labels)},
        stride_{stride},
        label_count_{label_count},
        offset_{offset} {}

  // Each list can be read for a vector beyond its numbers.
  void add_lane(int32_t first, int32_t count, const uint8_t* tokens, NumberLists lists) {
    find_links(first, count, tokens, lists);
    follow_links(first, count);
    for (int32_t run = first; run < first + count; run += vector_runs) {
      const Mask is_empty = hn::Not(load(runs_.ends + run) > load(runs_.ends + run - 1));
      refuse_any(hn::And(is_empty, iota(run) < all(first + count)), run, "does not end after the one before it");
    }
  }

  void finish() const {
    if (std::cmp_not_equal(next_label_, label_count_)) refuse(offset_, "the palette has labels that are never new");
    for (Label& tag : std::span{runs_.labels, static_cast<size_t>(runs_.count)}) tag /= 2;
  }

 private:
  void find_links(int32_t first, int32_t count, const uint8_t* tokens, NumberLists lists) {
    const auto* next_move = reinterpret_cast<const int32_t*>(lists.first(moves));
    const auto* next_lengths = reinterpret_cast<const int32_t*>(lists.first(lengths)) - (vector_runs - 1);
    const auto* next_link = reinterpret_cast<const int32_t*>(lists.first(links));
    Ints last_parent = all(last_parent_);
    for (int32_t at = 0; at < count; at += vector_runs) {
      const Ints run = iota(first + at);
      const Mask is_run = run < all(first + count);
      const Steps steps{hn::IfThenElseZero(is_run, load_bytes(tokens + at))};
      // One sum counts all that the runs before each take, a byte for each list.
      const Ints taken = hn::IfThenElseZero(steps.takes_move, all(1)) + hn::IfThenZeroElse(steps.follows, all(1 << 8)) +
                         hn::IfThenElseZero(steps.takes_link, all(1 << 16)) +
                         hn::IfThenElseZero(steps.is_new, all(1 << 24));
      const Ints taken_before = inclusive_sum(taken) - taken;
      const auto place = [](Ints counts) HWY_ATTR { return hn::And(counts, all(UINT8_MAX)); };
      const Ints move = hn::IfThenElseZero(steps.takes_move, look_up(next_move, place(taken_before)));
      const Ints length = look_up(next_lengths, all(vector_runs - 1) - place(hn::ShiftRight<8>(taken_before)));
      const Ints link = hn::IfThenElseZero(steps.takes_link, look_up(next_link, place(hn::ShiftRight<16>(taken_before))));
      const Ints label = hn::IfThenElse(steps.is_new, all(next_label_) + hn::ShiftRight<24>(taken_before), link);
      next_move += count_true(steps.takes_move);
      next_lengths -= vector_runs - count_true(steps.follows);
      next_link += count_true(steps.takes_link);
      next_label_ += count_true(steps.is_new);

      const Ints advance = hn::IfThenElseZero(steps.has_parent, unzigzag(steps.skip + link) + all(1));
      const Ints latest = last_parent + inclusive_sum(advance);
      last_parent = last_lane(latest);
      const Ints parent = hn::IfThenElse(steps.has_parent, latest, run - all(2));
      const Mask is_root = hn::Or(steps.is_new, steps.is_listed);
      const Mask is_earlier = hn::And(parent > all(-1), parent < run);
      refuse_any(hn::AndNot(hn::Or(is_root, is_earlier), is_run), first + at, "follows no earlier run");
      refuse_any(hn::AndNot(label < all(label_count_), is_root), first + at, "has a label that is not in the palette");

      // A root is its own parent.
      store(hn::IfThenElse(is_run, label + label, all(no_label)), tags_ + first + at);
      store(hn::IfThenElse(is_root, run, parent), parents_.data() + at);
      store(hn::IfThenElse(steps.follows, parent, run - all(1)), origins_.data() + at);
      const Ints amount = steps.amount + move;
      const Ints distance = hn::ShiftRight<1>(amount + all(1));
      const Ints unmoved = hn::IfThenElse(steps.follows, all(stride_), length + all(1));
      store(hn::And(amount, all(1)), turns_.data() + at);
      store(unmoved + distance, offsets_[0].data() + at);
      store(unmoved - distance, offsets_[1].data() + at);
    }
    last_parent_ = hn::GetLane(last_parent);
  }

  // The one step in which a run waits for others.
  void follow_links(int32_t first, int32_t count) const {
    int32_t* tags = tags_;
    auto* ends = reinterpret_cast<uint32_t*>(runs_.ends);
    int32_t* own_tags = tags + first;
    uint32_t* own_ends = ends + first;
#pragma GCC unroll 4
    for (size_t at = 0; at < static_cast<size_t>(count); ++at) {
      const int32_t tag = own_tags[at] = tags[parents_[at]] ^ turns_[at];
      own_ends[at] = ends[origins_[at]] + static_cast<uint32_t>(offsets_[static_cast<size_t>(tag & 1)][at]);
    }
  }

  HWY_INLINE void refuse_any(Mask faults, int32_t first, const char* fault) const {
    if (!hn::AllFalse(IntTag{}, faults)) [[unlikely]]
      refuse_run(first + hn::FindFirstTrue(IntTag{}, faults), fault);
  }

  [[noreturn]] HWY_NOINLINE void refuse_run(intptr_t run, const char* fault) const {
    refuse(offset_, "run {} {}", run, fault);
  }

  LabelledRuns runs_;
  int32_t* tags_;
  uint32_t stride_;
  uint32_t label_count_;
  uint64_t offset_;
  int32_t last_parent_ = -1;
  int32_t next_label_ = 0;
  // Of a lane's runs. One ends at an offset from its origin's end, by whether its edge goes left.
  LaneArray parents_;
  LaneArray turns_;
  LaneArray origins_;
  std::array<LaneArray, 2> offsets_;
};

// Reads `Count` lanes from byte `start` on, and returns where they end.
template <uint32_t Count>
uint32_t read_lanes(BitSource source, const DecodeTables& tables, uint32_t first_lane, uint32_t runs_each,
                    uint32_t start, uint64_t offset, Resolver& resolver) {
  const Outline& outline = tables.outline;
  std::array<uint32_t, Count + 1> bounds{start};
  for (uint32_t lane = 0; lane < Count; ++lane) {
    const uint32_t end = bounds[lane + 1] =
        bounds[lane] + source.from(outline.lane_size_at(first_lane + lane)).peek(outline.lane_size_bits);
    if (!is_lane(source, bounds[lane], end)) refuse(offset, "lane {} has a wrong size", first_lane + lane);
  }
  std::array<uint32_t, Count * lane_runs / 4> tokens;
  std::array<std::array<uint32_t, NumberLists::words_for(lane_runs) + 2 * vector_runs>, Count> numbers;
  const auto lists_of = [&](uint32_t lane) { return NumberLists{numbers[lane].data() + vector_runs, lane_runs}; };
  LaneReader<Count> reader{tables, source.bytes, bounds.data()};
  const auto read_symbols = [&]() HWY_ATTR __attribute__((flatten, noinline)) {
    const auto counts = reader.read_tokens(runs_each, tokens.data());
    for (uint32_t table = context_count; table < table_count; ++table) {
      std::array<uint32_t*, Count> lists;
      for (uint32_t lane = 0; lane < Count; ++lane) lists[lane] = lists_of(lane).first(table);
      reader.read_numbers(table, counts, lists);
    }
  };
  read_symbols();
  for (uint32_t lane = 0; lane < Count; ++lane) {
    if (!reader.ends_well(lane, bounds[lane])) refuse(offset + bounds[lane], "lane {} is damaged", first_lane + lane);
    resolver.add_lane(static_cast<int32_t>((first_lane + lane) * lane_runs), static_cast<int32_t>(runs_each),
                      reinterpret_cast<const uint8_t*>(tokens.data()) + size_t{lane} * lane_runs, lists_of(lane));
  }
  return bounds.back();
}

void decode_lanes(BitSource source, const DecodeTables& tables, uint32_t stride, uint64_t offset,
                  const LabelledRuns& runs) {
  constexpr uint32_t at_once = 4;
  const auto count = static_cast<uint32_t>(runs.count);
  Resolver resolver{runs, stride, tables.outline.last_label + 1, offset};
  uint32_t start = tables.outline.size;
  for (uint32_t lane = 0; lane < lane_count(count);) {
    const uint32_t left = count - lane * lane_runs;
    const bool has_several = left >= at_once * lane_runs;
    start = has_several ? read_lanes<at_once>(source, tables, lane, lane_runs, start, offset, resolver)
                        : read_lanes<1>(source, tables, lane, std::min(left, lane_runs), start, offset, resolver);
    lane += has_several ? at_once : 1;
  }
  if (start < source.size) refuse(offset + start, "{} stray bytes after the last lane", source.size - start);
  resolver.finish();
}

// AVX-512 can multiply words, and the compiler then vectorises it.
uint64_t check_runs(const LabelledRuns& runs, const uint64_t* keys) {
  uint64_t sum = 0;
  for (ptrdiff_t run = 0; run < runs.count; ++run) {
    sum += run_check(keys[runs.labels[run]], static_cast<uint32_t>(runs.ends[run]));
  }
  return sum;
}

}  // namespace
}  // namespace streak::codec::linked::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace streak::codec::linked {

void decode_lanes(BitSource source, const DecodeTables& tables, uint32_t stride, uint64_t offset,
                  const LabelledRuns& runs) {
  STREAK_DISPATCH(decode_lanes)(source, tables, stride, offset, runs);
}

uint64_t check_runs(const LabelledRuns& runs, const uint64_t* keys) { return STREAK_DISPATCH(check_runs)(runs, keys); }

}  // namespace streak::codec::linked
#endif
