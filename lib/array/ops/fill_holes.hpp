#pragma once

#include "array/ops/disjoint_sets.hpp"
#include "array/ops/load.hpp"

namespace streak {
namespace array {

// What surrounds a run of background, or a set of them.
struct Surroundings {
  STREAK_HOST_DEVICE void add(uint64_t value, WorkRange range) {
    const uint64_t seen = load_relaxed(label);
    const uint64_t old = seen != 0 ? seen : range.compare_exchange(label, 0, value);
    if (old != 0 && old != value) store_relaxed(is_open, 1);
  }

  uint64_t label = 0;    // The first that was met.
  uint64_t is_open = 0;  // It reaches the edge, or meets another label too.
};

// Unites the inner runs of background with those that they touch, and notes their surroundings. A run that passes the
// end of a row reaches the edge, so the runs need not be cut there.
STREAK_HOST_DEVICE inline void unite_background(RunSpan runs, const Volume& volume, std::span<Surroundings> around,
                                                WorkRange range, DisjointSets sets) {
  std::array<RunSearch, Volume::most_adjacent_rows> searches{};
  for (size_t run = range.first; run < range.last; ++run) {
    if (runs[run].value != 0) continue;
    const uint64_t start = start_of(runs, run);
    const uint64_t end = runs[run].end;
    const Volume::Place place = volume.place_of(start);
    const bool is_outer = place[0] == 0 || place[0] + (end - start) >= volume.lengths[0] || volume.is_outer_row(place);
    Surroundings own{.is_open = is_outer ? 1U : 0U};
    const auto meet = [&](size_t other) {
      const uint64_t value = runs[other].value;
      if (value == 0) sets.unite(run, other);
      own.label = own.label == 0 ? value : own.label;
      own.is_open |= value != 0 && value != own.label ? 1 : 0;
    };
    if (!is_outer) {
      meet(run - 1);
      meet(run + 1);
      for (size_t row = 0; row < volume.adjacent_rows(); ++row)
        for_each_run_in(runs, searches[row], start + volume.offset_to(row), end + volume.offset_to(row), meet);
    }
    around[run] = own;
  }
}

}  // namespace array

template <AnyArray A>
A fill_holes(const A& a) {
  using namespace array;
  const ArraySpec spec = operand_spec(a);
  const Volume volume{spec};
  Executor<A> executor{a};
  const OwnedSpan<Run> run_list = load_labels(executor, a, spec, spec.order);
  const RunSpan runs = run_list;
  const auto around_list = executor.template allocate<Surroundings>(runs.size());
  const std::span around = around_list.span;
  const auto root_list = indices_below(executor, runs.size());
  const std::span roots = root_list.span;
  unite_sets(
      executor, roots,
      STREAK_LAMBDA(WorkRange range, DisjointSets sets) { unite_background(runs, volume, around, range, sets); });
  for_each(
      executor, runs.size(), STREAK_LAMBDA(size_t run, WorkRange range) {
        Surroundings& set = around[roots[run]];
        if (roots[run] == run || load_relaxed(set.is_open) != 0) return;
        if (around[run].is_open != 0) store_relaxed(set.is_open, 1);
        if (around[run].label != 0) set.add(around[run].label, range);
      });
  return executor.store(with_same_values(spec),
                        tabulate<Run>(
                            executor, runs.size(), STREAK_LAMBDA(size_t run) {
                              const bool is_hole = runs[run].value == 0 && around[roots[run]].is_open == 0;
                              return is_hole ? Run{runs[run].end, around[roots[run]].label} : runs[run];
                            }));
}

}  // namespace streak
