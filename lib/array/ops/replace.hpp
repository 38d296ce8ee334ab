// Gives runs new values from a table.
#pragma once

#include "array/ops/merge.hpp"
#include "array/ops/tallies.hpp"
#include "array/ops/value_map.hpp"
#include "array/ops/words.hpp"

namespace streak::array {

// The table is sorted by the old words. A value that it lacks becomes 0.
template <class A>
OwnedSpan<Run> replace(Executor<A>& executor, RunSpan runs, std::span<const Replacement> sorted_table) {
  const auto table_list = executor.upload(sorted_table);
  const std::span table = table_list.span;
  return transform(
      executor, runs, STREAK_LAMBDA(uint64_t word) {
        const Replacement found =
            table[first_not(0, table.size() - 1, [&](size_t row) { return table[row].from < word; })];
        return found.from == word ? found.to : 0;
      });
}

template <AnyArray A>
A map_runs(const A& a, const ValueMap& map) {
  Executor<A> executor{a};
  const OwnedSpan<Run> run_list = executor.load(a);
  const RunSpan runs = run_list;
  const auto list_values = STREAK_LAMBDA(WorkRange range, auto& sums) {
    for (size_t run = range.first; run < range.last; ++run) sums.add(runs[run].value, 0, 1);
  };
  const auto values = executor.sum_by_key(runs.size(), list_values, merge_grain);
  return executor.store(map.spec, replace(executor, runs, replacements(values, a.dtype(), map)));
}

}  // namespace streak::array
