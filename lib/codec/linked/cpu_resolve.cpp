// From tokens and numbers to runs. A token cannot be predicted, so no loop here branches on one. Highway compiles this
// file once for each instruction set.
#include "codec/linked/cpu_steps.hpp"
#include "support/instruction_set.hpp"

// clang-format off
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "codec/linked/cpu_resolve.cpp"
#include <hwy/foreach_target.h>  // NOLINT(misc-header-include-cycle)
#include <hwy/highway.h>
#include "codec/vectors.hpp"
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace streak::codec::linked::HWY_NAMESPACE {
namespace {

using namespace codec::HWY_NAMESPACE;

static_assert(vector_size + 2 <= LabelledRuns::margin);

// Of codes from 0 up.
HWY_INLINE Ints unzigzag(Ints codes) { return hn::Xor(hn::ShiftRight<1>(codes), hn::Neg(hn::And(codes, all(1)))); }

// It is `meaning_of`, for a vector of tokens.
struct Steps {
  // Tokens past the last count as 0.
  HWY_INLINE Steps(const uint8_t* tokens, int32_t at, int32_t count) {
    const Ints token = hn::IfThenElseZero(iota(at) < all(count), load_bytes(tokens + at));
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

class LaneResolver {
 public:
  explicit LaneResolver(ResolvedRuns& resolved)
      : resolved_{&resolved},
        tags_{reinterpret_cast<int32_t*>(resolved.runs.labels)},
        ends_{resolved.runs.ends},
        first_{resolved.count},
        count_{std::min(static_cast<int32_t>(resolved.runs.count) - first_, int32_t{lane_runs})} {}

  void resolve(const uint8_t* tokens, NumberLists lists) {
    count_numbers(tokens);
    take_numbers(tokens, lists);
    find_parents(tokens);
    follow_links();
    resolved_->count += count_;
    for (int32_t run = first_; run < resolved_->count; run += vector_size) {
      const Mask is_later = load(ends_ + run) > load(ends_ + run - 1);
      refuse_any(hn::AndNot(is_later, iota(run) < all(resolved_->count)), run, "does not end after the one before it");
    }
    if (resolved_->count < resolved_->runs.count) return;
    for (int32_t& tag : std::span{tags_, static_cast<size_t>(resolved_->count)}) tag >>= 1;
    store(all(no_label), tags_ + resolved_->count);
  }

 private:
  // Each of these loops is short, so that the processor can have several turns under way.
  void count_numbers(const uint8_t* tokens) {
    for (int32_t at = 0; at < count_; at += vector_size) {
      const Steps steps{tokens, at, count_};
      const Ints taken = hn::IfThenElseZero(steps.takes_move, all(1)) + hn::IfThenZeroElse(steps.follows, all(1 << 8)) +
                         hn::IfThenElseZero(steps.takes_link, all(1 << 16)) +
                         hn::IfThenElseZero(steps.is_new, all(1 << 24));
      store(inclusive_sum(taken) - taken, taken_before_.data() + at);
    }
  }

  void take_numbers(const uint8_t* tokens, NumberLists lists) {
    const int32_t first = first_;
    const int32_t count = count_;
    const Ints stride = all(resolved_->stride);
    const Ints label_count = all(resolved_->label_count);
    int32_t next_label = resolved_->labels_used;
    const auto* next_move = reinterpret_cast<const int32_t*>(lists.first(moves));
    const auto* next_lengths = reinterpret_cast<const int32_t*>(lists.first(lengths)) - (vector_size - 1);
    const auto* next_link = reinterpret_cast<const int32_t*>(lists.first(links));
    for (int32_t at = 0; at < count; at += vector_size) {
      const Steps steps{tokens, at, count};
      const Ints taken = load(taken_before_.data() + at);
      const auto place = [](Ints counts) HWY_ATTR { return hn::And(counts, all(UINT8_MAX)); };
      const Ints move = hn::IfThenElseZero(steps.takes_move, look_up(next_move, place(taken)));
      const Ints length = look_up(next_lengths, all(vector_size - 1) - place(hn::ShiftRight<8>(taken)));
      const Ints link = hn::IfThenElseZero(steps.takes_link, look_up(next_link, place(hn::ShiftRight<16>(taken))));
      const Ints label = hn::IfThenElse(steps.is_new, all(next_label) + hn::ShiftRight<24>(taken), link);
      next_move += count_true(steps.takes_move);
      next_lengths -= vector_size - count_true(steps.follows);
      next_link += count_true(steps.takes_link);
      next_label += count_true(steps.is_new);

      const Mask is_root = hn::Or(steps.is_new, steps.is_listed);
      refuse_any(hn::AndNot(label < label_count, is_root), first + at, "has a label that is not in the palette");
      store(label + label, tags_ + first + at);
      store(hn::IfThenElseZero(steps.has_parent, unzigzag(steps.skip + link) + all(1)), parents_.data() + at);
      const Ints amount = steps.amount + move;
      const Ints distance = hn::ShiftRight<1>(amount + all(1));
      const Ints unmoved = hn::IfThenElse(steps.follows, stride, length + all(1));
      store(hn::And(amount, all(1)), turns_.data() + at);
      store(unmoved + distance, offsets_.data() + at);
      store(unmoved - distance, offsets_.data() + lane_runs + at);
    }
    resolved_->labels_used = next_label;
  }

  // From the distances between them. A root is its own parent.
  void find_parents(const uint8_t* tokens) {
    const int32_t first = first_;
    const int32_t count = count_;
    Ints last_parent = all(resolved_->last_parent);
    for (int32_t at = 0; at < count; at += vector_size) {
      const Steps steps{tokens, at, count};
      const Ints run = iota(first + at);
      const Ints distances = inclusive_sum(load(parents_.data() + at));
      const Ints parent = hn::IfThenElse(steps.has_parent, last_parent + distances, run - all(2));
      last_parent += last_lane(distances);
      const Mask is_root = hn::Or(steps.is_new, steps.is_listed);
      const Mask is_earlier = hn::And(parent > all(-1), parent < run);
      refuse_any(hn::AndNot(hn::Or(is_root, is_earlier), run < all(first + count)), first + at,
                 "follows no earlier run");
      store(hn::IfThenElse(is_root, run, parent), parents_.data() + at);
      store(hn::IfThenElse(steps.follows, parent, run - all(1)), origins_.data() + at);
    }
    resolved_->last_parent = hn::GetLane(last_parent);
  }

  // The one step in which a run waits for others.
  void follow_links() const {
    int32_t* tags = tags_;
    auto* ends = reinterpret_cast<uint32_t*>(ends_);
    int32_t* own_tags = tags + first_;
    uint32_t* own_ends = ends + first_;
#pragma GCC unroll 4
    for (size_t at = 0, count = static_cast<size_t>(count_); at < count; ++at) {
      const int32_t tag = own_tags[at] = tags[parents_[at]] ^ turns_[at];
      own_ends[at] = ends[origins_[at]] + static_cast<uint32_t>(offsets_[at + (tag & 1) * size_t{lane_runs}]);
    }
  }

  HWY_INLINE void refuse_any(Mask faults, int32_t first, const char* fault) const {
    if (!hn::AllFalse(IntTag{}, faults)) [[unlikely]]
      refuse_run(first + hn::FindFirstTrue(IntTag{}, faults), fault);
  }

  [[noreturn]] HWY_NOINLINE void refuse_run(intptr_t run, const char* fault) const {
    refuse(resolved_->offset, "run {} {}", run, fault);
  }

  ResolvedRuns* resolved_;
  int32_t* tags_;
  int32_t* ends_;
  int32_t first_;
  int32_t count_;
  // By the runs before each in its vector: moves, lengths, links and labels, a byte each.
  alignas(64) LaneArray taken_before_;
  LaneArray parents_;
  LaneArray turns_;
  // A run ends at an offset from its origin's end, by whether its edge goes left.
  LaneArray origins_;
  alignas(64) std::array<int32_t, size_t{2} * lane_runs> offsets_;
};

void resolve_lane(ResolvedRuns& resolved, const uint8_t* tokens, NumberLists lists) {
  LaneResolver{resolved}.resolve(tokens, lists);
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

void resolve_lane(ResolvedRuns& resolved, const uint8_t* tokens, NumberLists lists) {
  STREAK_DISPATCH(resolve_lane)(resolved, tokens, lists);
}

uint64_t check_runs(const LabelledRuns& runs, const uint64_t* keys) { return STREAK_DISPATCH(check_runs)(runs, keys); }

}  // namespace streak::codec::linked
#endif
