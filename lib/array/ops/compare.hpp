// `overlap` and `compare`.
#pragma once

#include "array/ops/load.hpp"
#include "array/ops/replace.hpp"
#include "array/ops/surface_tree.hpp"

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

// Cuts a run of an inner row where its items start or stop being surface. Both of its ends are.
template <class Out>
STREAK_HOST_DEVICE void add_surface(RunSpan runs, size_t run, const Volume& volume,
                                    std::array<RunFinder, Volume::most_adjacent_rows>& finders, Out& out) {
  const uint64_t value = runs[run].value;
  const uint64_t last = runs[run].end - 1;
  bool was_surface = true;
  for (uint64_t item = start_of(runs, run) + 1; item < last;) {
    uint64_t next = last;
    bool is_surface = false;
    for (size_t row = 0; row < volume.adjacent_rows(); ++row) {
      const Run other = runs[finders[row].find(runs, item + volume.offset_to(row))];
      next = min_of(next, other.end - volume.offset_to(row));
      is_surface |= other.value != value;
    }
    out.add_if(is_surface != was_surface, Run{item, was_surface ? value : 0});
    was_surface = is_surface;
    item = next;
  }
  out.add_if(!was_surface, Run{last, 0});
}

// Keeps the items that share a face with another value or with the edge. No two neighbouring runs may be equal.
template <class A>
OwnedSpan<Run> surface_of(Executor<A>& executor, RunSpan labels, Volume volume) {
  const OwnedSpan<Run> run_list = cut_at_rows(executor, labels, volume.rows());
  const RunSpan runs = run_list;
  return executor.template collect<Run>(
      runs.size(), STREAK_LAMBDA(WorkRange range, auto& out) {
        std::array<RunFinder, Volume::most_adjacent_rows> finders{};
        for (size_t run = range.first; run < range.last; ++run) {
          if (runs[run].value != 0 && !volume.is_outer_row(volume.place_of(start_of(runs, run))))
            add_surface(runs, run, volume, finders, out);
          out.add(runs[run]);
        }
      });
}

// From each item of one surface that the other lacks, to the other's nearest item of that label.
template <class A>
std::vector<Tally> count_distances(Executor<A>& executor, RunSpan from, RunSpan to, size_t labels, Volume volume,
                                   Spacing spacing) {
  const SurfaceTree tree = make_surface_tree(executor, to, labels, volume, spacing);
  const SurfaceSearch search = tree.search;
  const auto run_list =
      merge(executor, from, to, STREAK_LAMBDA(uint64_t own, uint64_t other) { return own != other ? own : 0; });
  const RunSpan runs = run_list;
  const auto end_list = tabulate<uint64_t>(
      executor, runs.size(),
      STREAK_LAMBDA(size_t run) { return runs[run].value != 0 ? runs[run].end - start_of(runs, run) : 0; });
  const std::span ends = end_list.span;
  return executor.sum_by_key(
      executor.scan(ends), STREAK_LAMBDA(WorkRange range, auto& sums) {
        for_each_part(ends, range, [&](size_t run, uint64_t rank, size_t) {
          const double distance = search.squared_distance(runs[run].value, volume.place_of(start_of(runs, run) + rank));
          sums.add(runs[run].value, reinterpret<uint64_t>(distance), 1);
        });
      });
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
