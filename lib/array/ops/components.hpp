// Connected components, and the clean-ups that they decide.
#pragma once

#include "array/ops/disjoint_sets.hpp"
#include "array/ops/load.hpp"
#include "runs/items.hpp"

namespace streak {
namespace array {

// Unites a run that lies within a row with the equal ones that it touches.
class Neighbours {
 public:
  STREAK_HOST_DEVICE Neighbours(RunSpan runs, size_t run, const Volume& volume, DisjointSets sets)
      : runs_{runs},
        run_{run},
        start_{start_of(runs, run)},
        place_{volume.place_of(start_)},
        has_item_after_{place_[0] + (runs[run].end - start_) < volume.lengths[0]},
        sets_{sets} {}

  constexpr const Volume::Place& place() const { return place_; }

  STREAK_HOST_DEVICE void unite_if_equal(size_t other) const {
    if (runs_[other].value == runs_[run_].value) sets_.unite(run_, other);
  }

  // An offset to an earlier row wraps around. With `beside`, the items just before and after the run touch it too.
  STREAK_HOST_DEVICE void unite_row(RunSearch& search, uint64_t offset, bool beside) const {
    for_each_run_in(runs_, search, start_ + offset - (beside && place_[0] > 0 ? 1 : 0),
                    runs_[run_].end + offset + (beside && has_item_after_ ? 1 : 0),
                    [&](size_t other) { unite_if_equal(other); });
  }

 private:
  RunSpan runs_;
  size_t run_;
  uint64_t start_;
  Volume::Place place_;
  bool has_item_after_;
  DisjointSets sets_;
};

// Within each row, and between rows that share a face. All but the background are cut at the ends of rows.
template <class A>
void unite_adjacent_rows(Executor<A>& executor, RunSpan runs, std::span<uint32_t> roots, Volume volume,
                         int connectivity) {
  unite_sets(
      executor, roots, STREAK_LAMBDA(WorkRange range, DisjointSets sets) {
        std::array<RunSearch, 2> searches{};
        for (size_t run = range.first; run < range.last; ++run) {
          if (runs[run].value == 0) continue;
          const Neighbours own{runs, run, volume, sets};
          if (own.place()[0] > 0) own.unite_if_equal(run - 1);
          if (own.place()[1] > 0) own.unite_row(searches[0], -volume.stride(1), connectivity > 1);
          if (own.place()[2] > 0) own.unite_row(searches[1], -volume.stride(2), connectivity > 1);
        }
      });
}

// Then between rows that share only an edge, which seldom unites more. As in Afforest (Sutton et al., 2018), one large
// set of each label is skipped, and the others look both ways.
template <class A>
void unite_diagonal_rows(Executor<A>& executor, RunSpan runs, std::span<uint32_t> roots, Volume volume,
                         int connectivity) {
  // A hash table of labels, in which the last sample wins. Any root there gives the right result.
  constexpr size_t runs_per_sample = 13;
  const size_t samples = runs.size() / runs_per_sample;
  const auto skipped_list = filled<uint32_t>(executor, std::bit_ceil(samples / 4 + 1), 0);
  const std::span skipped = skipped_list.span;
  const size_t mask = skipped.size() - 1;
  for_each(
      executor, samples, STREAK_LAMBDA(size_t sample, WorkRange) {
        const size_t run = (scramble(sample) >> 32) * runs.size() >> 32;
        if (runs[run].value != 0) store_relaxed(skipped[scramble(runs[run].value) >> 32 & mask], roots[run]);
      });
  unite_sets(
      executor, roots, STREAK_LAMBDA(WorkRange range, DisjointSets sets) {
        std::array<RunSearch, 4> searches{};
        for (size_t run = range.first; run < range.last; ++run) {
          const uint64_t value = runs[run].value;
          if ((value == 0) | (load_relaxed(roots[run]) == skipped[scramble(value) >> 32 & mask])) continue;
          const Neighbours own{runs, run, volume, sets};
          for (size_t row = 0; row < searches.size(); ++row) {
            const uint64_t dy = row % 2 * 2 - 1;  // -1 wraps around.
            const uint64_t dz = row / 2 * 2 - 1;
            if (own.place()[1] + dy < volume.lengths[1] && own.place()[2] + dz < volume.lengths[2])
              own.unite_row(searches[row], dy * volume.stride(1) + dz * volume.stride(2), connectivity > 2);
          }
        }
      });
}

// The components of an array, which are numbered from 1 in the stored order. The background has the number 0.
template <class A>
class Components {
 public:
  Components(Executor<A>& executor, const A& array, const ArraySpec& spec, Connectivity connectivity)
      : executor_{&executor} {
    const Volume volume{spec};
    const int checked = checked_connectivity(connectivity, spec);
    runs_ = cut_at_rows(executor, load_labels(executor, array, spec, spec.order), volume.rows());
    number(volume, checked);
  }

  // With the background.
  size_t count() const { return first_runs_.span.size() + 1; }

  OwnedSpan<uint64_t> sizes() const {
    const RunSpan runs = runs_;
    const std::span numbers = numbers_.span;
    auto list = filled<uint64_t>(*executor_, count(), 0);
    const std::span sizes = list.span;
    for_each(
        *executor_, runs.size(), STREAK_LAMBDA(size_t run, WorkRange range) {
          if (numbers[run] != 0) range.add(sizes[numbers[run]], runs[run].end - start_of(runs, run));
        });
    return list;
  }

  OwnedSpan<uint64_t> labels() const {
    const RunSpan runs = runs_;
    const std::span first_runs = first_runs_.span;
    return tabulate<uint64_t>(
        *executor_, count(),
        STREAK_LAMBDA(size_t number) { return number == 0 ? 0 : runs[first_runs[number - 1]].value; });
  }

  // The numbers, sorted by their components' first items in C order. The background stays first.
  OwnedSpan<uint32_t> in_c_order(const ArraySpec& spec) const {
    auto order = indices_below(*executor_, count());
    if (spec.order == Order::c) return order;
    const StoredAxes axes{spec};
    const RunSpan runs = runs_;
    const std::span numbers = numbers_.span;
    const auto first_list = filled(*executor_, count(), axes.items);
    const std::span firsts = first_list.span;
    for_each(
        *executor_, runs.size(), STREAK_LAMBDA(size_t run, WorkRange range) {
          if (numbers[run] != 0) range.lower(firsts[numbers[run]], axes.transposed(start_of(runs, run)));
        });
    executor_->sort(firsts.subspan(1), order.span.subspan(1), static_cast<int>(std::bit_width(axes.items)));
    return order;
  }

  // The last call. It gives each run value_of(its component's number, its label).
  template <class ValueOf>
  OwnedSpan<Run> with_values(ValueOf value_of) const {
    const std::span runs = runs_.span;
    const std::span numbers = numbers_.span;
    for_each(
        *executor_, runs.size(),
        STREAK_LAMBDA(size_t run, WorkRange) { runs[run].value = value_of(numbers[run], runs[run].value); });
    return runs_;
  }

  // It is public only because nvcc wants that of a function with device lambdas.
  void number(Volume volume, int connectivity) {
    const RunSpan runs = runs_;
    const auto root_list = indices_below(*executor_, runs.size());
    const std::span roots = root_list.span;
    unite_adjacent_rows(*executor_, runs, roots, volume, connectivity);
    if (connectivity > 1 && volume.lengths[2] > 1) unite_diagonal_rows(*executor_, runs, roots, volume, connectivity);
    first_runs_ = indices_where(
        *executor_, runs.size(), STREAK_LAMBDA(size_t run) { return roots[run] == run && runs[run].value != 0; });
    const std::span first_runs = first_runs_.span;
    numbers_ = executor_->template allocate<uint32_t>(runs.size());
    const std::span numbers = numbers_.span;
    for_each(
        *executor_, first_runs.size(),
        STREAK_LAMBDA(size_t index, WorkRange) { numbers[first_runs[index]] = static_cast<uint32_t>(index + 1); });
    for_each(
        *executor_, runs.size(), STREAK_LAMBDA(size_t run, WorkRange) {
          if (runs[run].value == 0) numbers[run] = 0;
          if (roots[run] != run) numbers[run] = numbers[roots[run]];
        });
  }

 private:
  Executor<A>* executor_;
  OwnedSpan<Run> runs_;
  OwnedSpan<uint32_t> numbers_;     // For each run.
  OwnedSpan<uint32_t> first_runs_;  // For each component.
};

}  // namespace array

template <AnyArray A>
A components(const A& a, Connectivity connectivity) {
  using namespace array;
  const ArraySpec spec = operand_spec(a);
  Executor<A> executor{a};
  const Components<A> found{executor, a, spec, connectivity};
  const auto order_list = found.in_c_order(spec);
  const auto rank_list = executor.template allocate<uint32_t>(found.count());
  const std::span order = order_list.span;
  const std::span ranks = rank_list.span;
  for_each(
      executor, order.size(),
      STREAK_LAMBDA(size_t rank, WorkRange) { ranks[order[rank]] = static_cast<uint32_t>(rank); });
  return executor.store(
      with_unrelated_values(spec, Dtype{"i4"}),
      found.with_values(STREAK_LAMBDA(uint32_t number, uint64_t) { return uint64_t{ranks[number]}; }));
}

template <AnyArray A>
A keep_largest(const A& a, Connectivity connectivity) {
  using namespace array;
  const ArraySpec spec = operand_spec(a);
  const Dtype dtype = spec.dtype;
  const uint64_t items = spec.item_count();
  Executor<A> executor{a};
  const Components<A> found{executor, a, spec, connectivity};
  const auto order_list = found.in_c_order(spec);
  const auto size_list = found.sizes();
  const auto label_list = found.labels();
  const std::span order = order_list.span;
  const std::span sizes = size_list.span;
  const std::span labels = label_list.span;
  // The sorts are stable. So each label's largest comes first, and of several the first in C order.
  sort_by(
      executor, order, static_cast<int>(std::bit_width(items)),
      STREAK_LAMBDA(uint32_t number) { return items - sizes[number]; });
  const auto key_list = sort_by(
      executor, order, sort_key_bits(dtype),
      STREAK_LAMBDA(uint32_t number) { return sort_key(labels[number], dtype); });
  const std::span keys = key_list.span;
  for_each(
      executor, order.size(), STREAK_LAMBDA(size_t rank, WorkRange) {
        if (rank > 0 && keys[rank] == keys[rank - 1]) labels[order[rank]] = 0;
      });
  return executor.store(with_same_values(spec),
                        found.with_values(STREAK_LAMBDA(uint32_t number, uint64_t) { return labels[number]; }));
}

template <AnyArray A>
A remove_small(const A& a, uint64_t min_size, Connectivity connectivity) {
  using namespace array;
  const ArraySpec spec = operand_spec(a);
  Executor<A> executor{a};
  const Components<A> found{executor, a, spec, connectivity};
  const auto size_list = found.sizes();
  const std::span sizes = size_list.span;
  return executor.store(with_same_values(spec), found.with_values(STREAK_LAMBDA(uint32_t number, uint64_t label) {
    return sizes[number] < min_size ? 0 : label;
  }));
}

}  // namespace streak
