// For an operation that looks at each item alone, and so need not hold all of its arguments' runs at once.
#pragma once

#include "array/ops/load.hpp"

namespace streak::array {

// As `load_values`, a list at a time. Null if the executor would load them whole.
template <class A>
NextRuns stream_values(Executor<A>& executor, const A& array, const ArraySpec& spec, Order order, Fractions fractions) {
  NextRuns next = executor.stream(array, order);
  if (!next || !may_be_rounded(spec, fractions)) return next;
  const double tolerance = rounding_tolerance(spec);
  if (fractions == Fractions::allowed) {
    // One fraction anywhere leaves all values as they are, so this takes a pass of its own.
    const NextRuns ahead = executor.stream(array, spec.order);
    for (uint64_t left = spec.item_count(); left > 0;) {
      const OwnedSpan<Run> runs = ahead();
      if (!are_whole(executor, runs, tolerance, fractions)) return next;
      left -= runs.span.back().end;
    }
  }
  return [&executor, next, tolerance, fractions] {
    const OwnedSpan<Run> runs = next();
    return fractions == Fractions::allowed || are_whole(executor, runs, tolerance, fractions) ? rounded(executor, runs)
                                                                                              : runs;
  };
}

// The runs of so many of a list's items from `start` on, with their ends counted from there. The list is the host's.
template <class A>
OwnedSpan<Run> part_of(Executor<A>& executor, RunSpan runs, uint64_t start, uint64_t items) {
  const size_t first = run_at(runs, start);
  const RunSpan own = runs.subspan(first, run_at(runs, start + items - 1, first) + 1 - first);
  return tabulate<Run>(
      executor, own.size(),
      STREAK_LAMBDA(size_t run) { return Run{min_of(own[run].end - start, items), own[run].value}; });
}

// Walks operands of one shape together. In each window, they all have a list of runs over the same items. Operands
// that are loaded whole, as all are on a GPU, have just one window.
template <class A>
class Windows {
 public:
  // Over the items of this spec, and in its order. The executor and the arrays must outlive it.
  Windows(Executor<A>& executor, const ArraySpec& first)
      : executor_{&executor}, order_{first.order}, items_left_{first.item_count()} {}

  void add(const A& array, const ArraySpec& spec, Fractions fractions = Fractions::allowed) {
    Input& input = inputs_.emplace_back();
    input.next = stream_values(*executor_, array, spec, order_, fractions);
    if (input.next) return;
    input.runs = load_values(*executor_, array, spec, order_, fractions);
    input.items = items_left_;
  }
  void add_constant(uint64_t word) {
    Input& input = inputs_.emplace_back();
    input.constant = word;
    input.items = items_left_;
  }

  bool is_at_end() const { return items_left_ == 0; }

  // A list for each operand.
  std::vector<OwnedSpan<Run>> next() {
    uint64_t items = items_left_;
    for (Input& input : inputs_) {
      if (input.taken == input.items) {
        input.runs = {};  // First, so that its memory can be used again.
        input.runs = input.next();
        input.taken = 0;
        input.items = input.runs.span.back().end;
      }
      items = std::min(items, input.items - input.taken);
    }
    items_left_ -= items;
    std::vector<OwnedSpan<Run>> lists;
    lists.reserve(inputs_.size());
    for (Input& input : inputs_) lists.push_back(take(input, items));
    return lists;
  }

 private:
  struct Input {
    NextRuns next;  // Null if it has all its items from the start.
    std::optional<uint64_t> constant;
    OwnedSpan<Run> runs;
    uint64_t items = 0;  // In those runs.
    uint64_t taken = 0;
  };

  OwnedSpan<Run> take(Input& input, uint64_t items) {
    const uint64_t start = std::exchange(input.taken, input.taken + items);
    if (input.constant) return filled(*executor_, 1, Run{items, *input.constant});
    return items == input.items ? input.runs : part_of(*executor_, input.runs, start, items);
  }

  Executor<A>* executor_;
  Order order_;
  uint64_t items_left_;
  std::vector<Input> inputs_;
};

}  // namespace streak::array
