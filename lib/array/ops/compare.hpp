// `overlap` and `compare`.
#pragma once

#include "array/ops/replace.hpp"
#include "array/ops/surface_distance.hpp"
#include "array/ops/windows.hpp"

namespace streak {
namespace array {

// Counts the items of each pair of values for which holds(a, b).
template <class A, class Holds>
std::vector<Tally> count_pairs(Executor<A>& executor, RunSpan a, RunSpan b, Holds holds) {
  const auto work = STREAK_LAMBDA(WorkRange range, auto& sums) {
    for (MergeCursor<RunSpan> at{a, b, range}; at.is_in_range(); at.advance()) {
      if (holds(at.a().value, at.b().value)) sums.add(at.a().value, at.b().value, at.end() - at.start());
    }
  };
  return executor.sum_by_key(a.size() + b.size(), work, merge_grain);
}

template <class A>
std::vector<Tally> count_all_pairs(Executor<A>& executor, RunSpan a, RunSpan b) {
  return count_pairs(executor, a, b, STREAK_LAMBDA(uint64_t, uint64_t) { return true; });
}

// Of two arrays of labels. Throws unless they can be compared.
template <class A>
std::pair<ArraySpec, ArraySpec> specs_to_compare(const A& a, const A& b) {
  std::pair specs{operand_spec(a), operand_spec(b)};
  check_aligned(specs.first, specs.second);
  check_one_channel(specs.first);
  check_one_channel(specs.second);
  return specs;
}

template <class A>
SurfaceDistances surface_distances(Executor<A>& executor, RunSpan truth, RunSpan prediction, size_t labels,
                                   Volume volume, Spacing spacing) {
  const auto is_shared = STREAK_LAMBDA(uint64_t a, uint64_t b) { return a == b && a != 0; };
  SurfaceDistances distances{count_pairs(executor, truth, prediction, is_shared),
                             count_distances(executor, truth, prediction, labels, volume, spacing),
                             count_distances(executor, prediction, truth, labels, volume, spacing)};
  for (Tally& shared : distances.shared) shared.b = 0;
  return distances;
}

template <AnyArray A>
std::vector<Tally> overlap_of_words(const A& a, const A& b) {
  const auto [spec_a, spec_b] = specs_to_compare(a, b);
  Executor<A> executor{a};
  Windows<A> windows{executor, spec_a};
  windows.add(a, spec_a, Fractions::refused);
  windows.add(b, spec_b, Fractions::refused);
  std::vector<Tally> pairs;
  for (size_t joined = 0; !windows.is_at_end();) {
    const auto runs = windows.next();
    const std::vector<Tally> own = count_all_pairs(executor, runs[0], runs[1]);
    pairs.insert(pairs.end(), own.begin(), own.end());
    // Equal pairs are joined whenever the list has doubled, so that its size follows the table's.
    if (!windows.is_at_end() && pairs.size() < 2 * joined + 64 * KiB) continue;
    pairs = sorted(pairs, spec_a.dtype, spec_b.dtype);
    joined = pairs.size();
  }
  return pairs;
}

}  // namespace array

template <AnyArray A>
std::vector<Overlap> overlap(const A& a, const A& b) {
  std::vector<Overlap> table;
  for (const array::Tally& pair : array::overlap_of_words(a, b))
    table.push_back({array::scalar_of_word(pair.a, a.dtype()), array::scalar_of_word(pair.b, b.dtype()), pair.count});
  return table;
}

template <AnyArray A>
std::vector<Scores> compare(const A& truth, const A& prediction, const CompareOptions& options) {
  using namespace array;
  const auto [spec, other_spec] = specs_to_compare(truth, prediction);
  const std::vector<double> by_axis = checked_spacing(options, spec);
  if (!options.surface)
    return ScoreTable{overlap_of_words(truth, prediction), spec.dtype, other_spec.dtype, options}.rows();

  // The nearest item of a surface may lie anywhere, so all the runs are needed at once.
  const Volume volume{spec};
  Executor<A> executor{truth};
  OwnedSpan<Run> a = load_labels(executor, truth, spec, spec.order);
  OwnedSpan<Run> b = load_labels(executor, prediction, other_spec, spec.order);
  ScoreTable table{sorted(count_all_pairs(executor, a, b), spec.dtype, other_spec.dtype), spec.dtype, other_spec.dtype,
                   options};
  if (table.common_labels() == 0) return table.rows();

  const StoredAxes axes{spec};
  Spacing spacing{1, 1, 1};
  for (size_t axis = 0; axis < axes.count; ++axis) spacing.at(axis) = by_axis[axes.numbers.at(axis)];
  a = surface_of(executor, replace(executor, a, table.numbers(truth.dtype())), volume);
  b = surface_of(executor, replace(executor, b, table.numbers(prediction.dtype())), volume);
  table.add(surface_distances(executor, a, b, table.common_labels(), volume, spacing));
  return table.rows();
}

}  // namespace streak
