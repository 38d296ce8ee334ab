// `overlap` and `compare`.
#pragma once

#include "array/ops/load.hpp"
#include "array/ops/replace.hpp"
#include "array/ops/surface_distance.hpp"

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

// The labels of two arrays, in the first one's order, and how they overlap.
struct LabelPair {
  OwnedSpan<Run> a;
  OwnedSpan<Run> b;
  std::vector<Tally> pairs;
};

template <class A>
LabelPair load_pair(Executor<A>& executor, const A& a, const ArraySpec& spec_a, const A& b) {
  const ArraySpec spec_b = operand_spec(b);
  check_aligned(spec_a, spec_b);
  LabelPair pair{load_labels(executor, a, spec_a, spec_a.order), load_labels(executor, b, spec_b, spec_a.order), {}};
  const auto every_pair = STREAK_LAMBDA(uint64_t, uint64_t) { return true; };
  pair.pairs = sorted(count_pairs(executor, pair.a, pair.b, every_pair), spec_a.dtype, spec_b.dtype);
  return pair;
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
  Executor<A> executor{a};
  return load_pair(executor, a, operand_spec(a), b).pairs;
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
  const ArraySpec spec = operand_spec(truth);
  const std::vector<double> by_axis = checked_spacing(options, spec);
  const auto volume = options.surface ? std::optional{Volume{spec}} : std::nullopt;
  Executor<A> executor{truth};
  LabelPair pair = load_pair(executor, truth, spec, prediction);
  ScoreTable table{pair.pairs, truth.dtype(), prediction.dtype(), options};
  if (!volume || table.common_labels() == 0) return table.rows();

  const StoredAxes axes{spec};
  Spacing spacing{1, 1, 1};
  for (size_t axis = 0; axis < axes.count; ++axis) spacing.at(axis) = by_axis[axes.numbers.at(axis)];
  pair.a = surface_of(executor, replace(executor, pair.a, table.numbers(truth.dtype())), *volume);
  pair.b = surface_of(executor, replace(executor, pair.b, table.numbers(prediction.dtype())), *volume);
  table.add(surface_distances(executor, pair.a, pair.b, table.common_labels(), *volume, spacing));
  return table.rows();
}

}  // namespace streak
