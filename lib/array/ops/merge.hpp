// The one merge of two lists of runs, and the searches that operations share.
#pragma once

#include <optional>

#include "array/ops/executor.hpp"

namespace streak::array {

// The first index from `first` on for which is_before(index) is false. It must be false for `last`, which is not tried.
template <class IsBefore>
STREAK_HOST_DEVICE size_t first_not(size_t first, size_t last, const IsBefore& is_before) {
  while (first < last) {
    const size_t middle = (first + last) / 2;
    const bool goes_up = is_before(middle);
    first = goes_up ? middle + 1 : first;
    last = goes_up ? last : middle;
  }
  return first;
}

STREAK_HOST_DEVICE inline size_t run_at(RunSpan runs, uint64_t item, size_t first = 0) {
  return first_not(first, runs.size() - 1, [&](size_t run) { return runs[run].end <= item; });
}

// As `run_at`, for items that never decrease, and mostly lie close together.
class RunSearch {
 public:
  STREAK_HOST_DEVICE size_t find(RunSpan runs, uint64_t item) {
    const size_t last = runs.size() - 1;
    // A loop that stopped at the run would be mispredicted nearly every time.
    constexpr size_t window = 4;
    size_t passed = 0;
    for (size_t each = 0; each < window; ++each) passed += runs[min_of(run_ + each, last)].end <= item ? 1 : 0;
    run_ += passed;
    if (passed < window) return run_;
    size_t step = run_ == window ? last : window;  // The first search may lead anywhere.
    for (; run_ + step < last && runs[run_ + step].end <= item; step *= 2) run_ += step;
    return run_ = run_at(runs.first(min_of(run_ + step, last) + 1), item, run_);
  }

 private:
  size_t run_ = 0;
};

// Calls visit(run) for each run that has some of these items.
template <class Visit>
STREAK_HOST_DEVICE void for_each_run_in(RunSpan runs, RunSearch& search, uint64_t start, uint64_t end,
                                        const Visit& visit) {
  for (size_t run = search.find(runs, start);; ++run) {
    visit(run);
    if (runs[run].end >= end) return;
  }
}

// Walks two lists over the same items, in segments where neither changes. The runs of both are numbered together, in
// the order of their ends, and a range of those numbers is one call's work. So it is even, however long some runs are.
template <class Other>
class MergeCursor {
 public:
  STREAK_HOST_DEVICE MergeCursor(RunSpan a, Other b, WorkRange range)
      : a_{a}, b_{b}, items_{a.back().end}, last_{range.last} {
    const size_t first = range.first;
    i_ = first_not(first - min_of(first, b.size()), min_of(first, a.size()),
                   [&](size_t run) { return a[run].end <= b[first - 1 - run].end; });
    j_ = first - i_;
    start_ = max_of(start_of(a, i_), j_ == 0 ? 0 : b[j_ - 1].end);
    // The range before has taken both runs of a tie.
    if (!is_at_end() && b[j_].end == start_) ++j_;
  }

  constexpr bool is_at_end() const { return start_ == items_; }
  constexpr bool is_in_range() const { return !is_at_end() && i_ + j_ < last_; }

  // Of the segment, which may lie just past the range, but not at the end.
  constexpr Run a() const { return a_[i_]; }
  constexpr Run b() const { return b_[j_]; }
  constexpr uint64_t start() const { return start_; }
  constexpr uint64_t end() const { return min_of(a().end, b().end); }

  constexpr void advance() {
    const uint64_t end_a = a().end;
    const uint64_t end_b = b().end;
    i_ += end_a <= end_b ? 1 : 0;
    j_ += end_b <= end_a ? 1 : 0;
    start_ = min_of(end_a, end_b);
  }

 private:
  RunSpan a_;
  Other b_;
  uint64_t items_;
  size_t last_;
  size_t i_;
  size_t j_;
  uint64_t start_;
};

// Enough to be worth a GPU thread's search for its start.
inline constexpr size_t merge_grain = 4;

// Stands in for a list of runs that all have one length and the value 0.
struct EvenRuns {
  constexpr size_t size() const { return count; }
  constexpr Run operator[](size_t run) const { return {(run + 1) * length, 0}; }

  size_t count;
  uint64_t length;
};

// The runs of combine(value of a, value of b). No two neighbours are equal.
template <class A, class Other, class Combine>
OwnedSpan<Run> merge(Executor<A>& executor, RunSpan a, Other b, Combine combine) {
  if (a.empty()) return {};
  const auto work = STREAK_LAMBDA(WorkRange range, auto& out) {
    MergeCursor<Other> at{a, b, range};
    uint64_t value = at.is_at_end() ? 0 : combine(at.a().value, at.b().value);
    while (at.is_in_range()) {
      at.advance();
      const uint64_t next = at.is_at_end() ? ~value : combine(at.a().value, at.b().value);
      out.add_if(next != value, Run{at.start(), value});
      value = next;
    }
  };
  return executor.template collect<Run>(a.size() + b.size(), work, merge_grain);
}

// The runs of map(value). No two neighbours are equal.
template <class A, class Map>
OwnedSpan<Run> transform(Executor<A>& executor, RunSpan runs, Map map) {
  return executor.template collect<Run>(
      runs.size(), STREAK_LAMBDA(WorkRange range, auto& out) {
        uint64_t value = map(runs[range.first].value);
        for (size_t run = range.first; run < range.last; ++run) {
          const uint64_t next = run + 1 == runs.size() ? ~value : map(runs[run + 1].value);
          out.add_if(next != value, Run{runs[run].end, value});
          value = next;
        }
      });
}

// The same items, with each run that is not background within one row.
template <class A>
OwnedSpan<Run> cut_at_rows(Executor<A>& executor, RunSpan runs, EvenRuns rows) {
  if (runs.empty()) return {};
  const auto work = STREAK_LAMBDA(WorkRange range, auto& out) {
    for (MergeCursor<EvenRuns> at{runs, rows, range}; at.is_in_range(); at.advance())
      out.add_if(at.a().value != 0 || at.a().end == at.end(), Run{at.end(), at.a().value});
  };
  return executor.template collect<Run>(runs.size() + rows.size(), work, merge_grain);
}

// The value of the first run for which holds(value).
template <class A, class Holds>
std::optional<uint64_t> find_value(Executor<A>& executor, RunSpan runs, Holds holds) {
  const auto found = indices_where(executor, runs.size(), STREAK_LAMBDA(size_t run) { return holds(runs[run].value); });
  if (found.span.empty()) return std::nullopt;
  return executor.download(runs.subspan(executor.download(found.span.first(1))[0], 1))[0].value;
}

// To spread the parts of uneven owners evenly over the threads, number all the parts by a scan of each owner's count.
// This then calls visit(owner, rank within it, number) for each number of a range.
template <class Visit>
STREAK_HOST_DEVICE void for_each_part(std::span<const uint64_t> ends, WorkRange range, const Visit& visit) {
  size_t owner = 0;
  uint64_t start = 0;
  for (size_t part = range.first; part < range.last; ++part) {
    if (ends[owner] <= part) {
      const auto is_before = [&](size_t each) { return ends[each] <= part; };
      owner = is_before(owner + 1) ? first_not(owner + 2, ends.size() - 1, is_before) : owner + 1;
      start = ends[owner - 1];
    }
    visit(owner, part - start, part);
  }
}

}  // namespace streak::array
