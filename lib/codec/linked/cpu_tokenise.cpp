// A run's kind cannot be predicted, so no loop here branches on it. Highway compiles this file once for each
// instruction set.
#include "codec/linked/cpu_steps.hpp"
#include "support/instruction_set.hpp"

// clang-format off
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "codec/linked/cpu_tokenise.cpp"
#include <hwy/foreach_target.h>  // NOLINT(misc-header-include-cycle)
#include <hwy/highway.h>
#include "codec/vectors.hpp"
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace streak::codec::linked::HWY_NAMESPACE {
namespace {

using namespace codec::HWY_NAMESPACE;

static_assert(vector_size + 2 <= LabelledRuns::margin);

HWY_INLINE Ints zigzag(Ints numbers) { return hn::Xor(numbers + numbers, hn::BroadcastSignBit(numbers)); }

class Tokeniser {
 public:
  Tokeniser(const LabelledRuns& runs, uint32_t stride, int32_t* last_moves)
      : ends_{runs.ends},
        labels_{reinterpret_cast<const int32_t*>(runs.labels)},
        stride_{static_cast<int32_t>(stride)},
        last_moves_{last_moves + 1} {
    last_moves_[no_parent] = 0;
  }

  uint32_t roots() const { return roots_; }

  NumberCounts add_lane(int32_t first, int32_t count, uint8_t* tokens, NumberLists lists) {
    match_runs(first, count);
    follow_parents(first, static_cast<size_t>(count));
    find_skips(count);
    return write_symbols(first, count, tokens, lists);
  }

  // Of the last lane. It is `context_after`, in a form that the compiler vectorises.
  void write_contexts(size_t count, uint8_t* HWY_RESTRICT contexts) const {
    const auto one_if = [](bool holds) { return static_cast<uint8_t>(holds); };
    for (size_t at = 0; at < count; ++at) {
      const uint8_t last = first_contexts_[at + 2];
      const uint8_t twice = one_if(first_contexts_[at + 1] == last);
      const uint8_t two_still = twice & one_if(last == after_one_still);
      const uint8_t more_still = two_still & one_if(first_contexts_[at] == last);
      contexts[at] = static_cast<uint8_t>(last + two_still + more_still + (twice & one_if(last == after_one_return)));
    }
  }

 private:
  static constexpr int32_t no_parent = -1;

  // Some runs of the lane, from `at` on, each of whose `above` is in the vector of runs from `window` on.
  struct Window {
    int32_t at;
    int32_t window;
  };

  // A merge of the runs' ends with those of the row above. Each loop is short, so that the processor can have several
  // turns under way.
  void match_runs(int32_t first, int32_t count) {
    const int32_t* ends = ends_;
    const int32_t stride = stride_;
    std::array<Window, lane_runs> windows;
    size_t used = 0;
    int32_t window = window_;
    for (int32_t at = 0; at < count;) {
      const int32_t run = first + at;
      const Ints target = load(ends + run) - all(stride);
      store(find_above(window, target), aboves_.data() + at);
      windows[used] = {at, window};
      const int32_t matched =
          std::min(vector_size - count_true(target > all(ends[window + vector_size - 1])), count - at);
      used += matched > 0 ? 1 : 0;
      at += matched;
      window += count_true(load(ends + window) < all(ends[run + matched - (at == count ? 1 : 0)] - stride));
    }
    window_ = window;
    for (const Window& each : std::span{windows}.first(used)) match_in_window(first + each.at, each.window, each.at);
  }

  HWY_INLINE Ints find_above(int32_t window, Ints target) const {
    Ints place = all(0);
#pragma GCC unroll 4
    for (int32_t step = vector_size / 2; step > 0; step /= 2) {
      place = hn::IfThenElse(look_up(ends_ + window + step - 1, place) < target, place + all(step), place);
    }
    return place;
  }

  // It is `match_run`, for a vector of runs.
  HWY_INLINE void match_in_window(int32_t first, int32_t window, int32_t at) {
    const Ints place = load(aboves_.data() + at);
    const Ints target = load(ends_ + first) - all(stride_);
    const Ints run = iota(first);
    const Ints label = load(labels_ + first);
    const Ints above = place + all(window);
    const auto end_of = [&](int32_t offset) HWY_ATTR { return look_up(ends_ + window + offset, place); };
    const auto alike = [&](int32_t offset) HWY_ATTR { return look_up(labels_ + window + offset, place) == label; };
    const Mask is_before = alike(-1);
    const Mask is_above = hn::And(alike(0), above < run);
    const Mask has_left = hn::Or(alike(-2), is_before);
    const Mask has_right = hn::Or(is_above, hn::And(alike(1), above + all(1) < run));
    const Ints left_move = target - hn::IfThenElse(is_before, end_of(-1), end_of(-2));
    const Ints right_move = target - hn::IfThenElse(is_above, end_of(0), end_of(1));
    const Mask takes_left = hn::AndNot(hn::And(has_right, left_move > hn::Neg(right_move)), has_left);
    const Ints like = above + hn::IfThenElse(takes_left, hn::IfThenElse(is_before, all(-1), all(-2)),
                                             hn::IfThenZeroElse(is_above, all(1)));
    const Ints move = hn::IfThenElse(takes_left, left_move, right_move);

    const Mask has_like = hn::Or(has_left, has_right);
    const Ints reach = hn::Min(hn::Max(length_less_one(first), all(always_followed)), all(most_followed));
    const Mask follows = hn::AndNot(hn::Abs(move) > reach, has_like);
    const Mask returns = hn::AndNot(follows, load(labels_ + first - 2) == label);
    const Ints other_kind = hn::IfThenElse(has_like, all(Kind::like_parent), all(Kind::listed_label));
    store(hn::IfThenZeroElse(follows, hn::IfThenElse(returns, all(Kind::like_run_before_last), other_kind)),
          kinds_.data() + at);
    store(hn::IfThenElse(returns, run - all(2), hn::IfThenElse(has_like, like, all(no_parent))), parents_.data() + at);
    store(hn::IfThenElseZero(follows, move), moves_.data() + at);
  }

  HWY_INLINE Ints length_less_one(int32_t first) const {
    return load(ends_ + first) - load(ends_ + first - 1) - all(1);
  }

  // The one step in which a run waits for others.
  void follow_parents(int32_t first, size_t count) {
    int32_t* last_moves = last_moves_;
    int32_t* own = last_moves + first;
#pragma GCC unroll 4
    for (size_t at = 0; at < count; ++at) {
      const int32_t earlier = parents_moves_[at] = last_moves[parents_[at]];
      own[at] = moves_[at] | (earlier & -static_cast<int32_t>(moves_[at] == 0));
    }
  }

  NumberCounts write_symbols(int32_t first, int32_t count, uint8_t* tokens, NumberLists lists) {
    LaneArray far_moves;
    LaneArray stated_lengths;
    LaneArray far_links;
    int32_t* next_move = far_moves.data();
    int32_t* next_length = stated_lengths.data();
    int32_t* next_link = far_links.data();
    for (int32_t at = 0; at < count; at += vector_size) {
      const Mask is_run = iota(at) < all(count);
      const Ints label = load(labels_ + first + at);
      const Ints kind = hn::IfThenElse(find_new_labels(label), all(Kind::new_label), load(kinds_.data() + at));
      const Mask follows = kind == all(Kind::follows_parent);
      const Mask has_parent = hn::And(is_run, kind < all(Kind::like_run_before_last));
      const Mask is_listed = kind == all(Kind::listed_label);
      const Ints link = hn::IfThenElseZero(has_parent, zigzag(load(skips_.data() + at)));
      const Ints move = load(moves_.data() + at);
      const Ints turn = zigzag(hn::IfThenElse(load(parents_moves_.data() + at) < all(0), hn::Neg(move), move));

      const Mask is_in_line = link == all(0);
      const Ints most = hn::IfThenElse(is_in_line, all(most_move_in_line), all(most_move_after_skip));
      const Ints skip = hn::Min(link, all(most_skip));
      const Ints small_turn = hn::Min(turn, most);
      const Ints in_line = hn::IfThenElse(follows, small_turn, all(like_parent_in_line));
      const Ints after_skip = all(like_parent_in_line + 1 - tokens_per_skip) + skip * all(tokens_per_skip) +
                              hn::IfThenElseZero(follows, small_turn + all(1));
      const Ints token = hn::IfThenElse(has_parent, hn::IfThenElse(is_in_line, in_line, after_skip),
                                        kind + all(most_move_in_line - 1));
      store_bytes(token, tokens + at);
      store_bytes(first_context(kind, token), first_contexts_.data() + context_depth + at);

      next_move += compress(turn - most, small_turn == most, next_move);
      next_length += compress(length_less_one(first + at), hn::Not(follows), next_length);
      next_link +=
          compress(hn::IfThenElse(is_listed, label, link - skip), hn::Or(is_listed, skip == all(most_skip)), next_link);
      roots_ += static_cast<uint32_t>(count_true(kind > all(Kind::like_run_before_last)));
    }
    std::copy(far_moves.data(), next_move, lists.first(moves));
    std::copy(stated_lengths.data(), next_length, std::reverse_iterator{lists.first(lengths) + 1});
    std::copy(far_links.data(), next_link, lists.first(links));
    NumberCounts counts{0};
    counts.add(moves, static_cast<uint32_t>(next_move - far_moves.data()));
    counts.add(lengths, static_cast<uint32_t>(next_length - stated_lengths.data()));
    counts.add(links, static_cast<uint32_t>(next_link - far_links.data()));
    return counts;
  }

  HWY_INLINE Mask find_new_labels(Ints label) {
    Mask is_new = hn::FirstN(IntTag{}, 0);
    for (; !hn::AllFalse(IntTag{}, label == all(next_label_)); ++next_label_) {
      is_new = hn::Or(is_new, iota(0) == all(hn::FindFirstTrue(IntTag{}, label == all(next_label_))));
    }
    return is_new;
  }

  // From the run after the last parent to each run's own.
  void find_skips(int32_t count) {
    for (LaneArray* match : {&kinds_, &parents_, &moves_, &parents_moves_}) store(all(0), match->data() + count);
    Ints last_parent = all(last_parent_);
    for (int32_t at = 0; at < count; at += vector_size) {
      const Ints parent = load(parents_.data() + at);
      const Mask has_parent = load(kinds_.data() + at) < all(Kind::like_run_before_last);
      // The place of the latest run with a parent, or -1.
      Ints latest = hn::IfThenElse(has_parent, iota(0), all(-1));
#pragma GCC unroll 4
      for (int32_t distance = 1; distance < vector_size; distance *= 2) {
        latest = hn::Max(latest, look_up(latest, hn::Max(iota(-distance), all(0))));
      }
      const Ints parents = hn::IfThenElse(latest < all(0), last_parent, look_up(parent, hn::Max(latest, all(0))));
      store(parent - shift_up(parents, 1, last_parent) - all(1), skips_.data() + at);
      last_parent = last_lane(parents);
    }
    last_parent_ = hn::GetLane(last_parent);
  }

  // What `context_after` gives at a lane's start.
  HWY_INLINE static Ints first_context(Ints kind, Ints token) {
    const Ints after_move = hn::IfThenElse(token == all(0), all(after_one_still),
                                           hn::IfThenZeroElse(token > all(most_near_token), all(after_near_move)));
    const Ints after_other =
        hn::IfThenElse(kind == all(Kind::like_run_before_last), all(after_one_return),
                       hn::IfThenElse(kind == all(Kind::like_parent), all(after_like_parent), all(after_root)));
    return hn::IfThenElse(kind == all(Kind::follows_parent), after_move, after_other);
  }

  const int32_t* ends_;
  const int32_t* labels_;
  int32_t stride_;
  int32_t* last_moves_;  // For each run's edge, its last move that was not 0.
  int32_t window_ = 0;   // No later run's `above` is before this one.
  int32_t last_parent_ = no_parent;
  int32_t next_label_ = 0;
  uint32_t roots_ = 0;
  // Of a lane's runs.
  alignas(64) LaneArray aboves_{};  // In their windows.
  LaneArray skips_;
  LaneArray kinds_;
  LaneArray parents_;
  LaneArray moves_;
  LaneArray parents_moves_;
  std::array<uint8_t, context_depth + lane_runs> first_contexts_{};
};

std::optional<uint32_t> tokenise(const LabelledRuns& runs, uint32_t stride, const LaneSymbols& symbols,
                                 Scratch scratch) {
  const auto count = static_cast<uint32_t>(runs.count);
  Tokeniser tokeniser{runs, stride, scratch.take<int32_t>(count + 1)};
  for (uint32_t first = 0; first < count; first += lane_runs) {
    const auto size = static_cast<int32_t>(std::min(count - first, lane_runs));
    const uint32_t lane = first / lane_runs;
    symbols.counts[lane] =
        tokeniser.add_lane(static_cast<int32_t>(first), size, symbols.tokens + first, symbols.numbers_of(lane));
    if (!has_few_roots(count, tokeniser.roots())) return std::nullopt;
    if (first + lane_runs == trial_runs && starts_with_repeats<SingleThread>(symbols.tokens, count, scratch))
      return std::nullopt;
    if (count >= runs_for_contexts) tokeniser.write_contexts(static_cast<size_t>(size), symbols.contexts + first);
  }
  if (count < runs_for_contexts) std::fill_n(symbols.contexts, count, after_far_move);
  return tokeniser.roots();
}

}  // namespace
}  // namespace streak::codec::linked::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace streak::codec::linked {

std::optional<uint32_t> tokenise(const LabelledRuns& runs, uint32_t stride, const LaneSymbols& symbols,
                                 Scratch scratch) {
  return STREAK_DISPATCH(tokenise)(runs, stride, symbols, scratch);
}

}  // namespace streak::codec::linked
#endif
