// Connected components, and the clean-ups that they decide.
#pragma once

#include "array/ops/disjoint_sets.hpp"
#include "array/ops/load.hpp"

namespace streak {
namespace array {

// Unites each run with the equal ones before it that it touches. All but the background are cut at the ends of rows.
STREAK_HOST_DEVICE inline void unite_neighbours(RunSpan runs, const Volume& volume, int connectivity, WorkRange range,
                                                DisjointSets sets) {
  std::array<RunFinder, 4> finders{};
  for (size_t run = range.first; run < range.last; ++run) {
    const uint64_t value = runs[run].value;
    if (value == 0) continue;
    const uint64_t start = start_of(runs, run);
    const uint64_t end = runs[run].end;
    const Volume::Place place = volume.place_of(start);
    const uint64_t before = place[0] > 0 ? 1 : 0;
    const uint64_t after = place[0] + (end - start) < volume.lengths[0] ? 1 : 0;
    const auto unite_if_equal = [&](size_t other) {
      if (runs[other].value == value) sets.unite(run, other);
    };
    // A row that differs along fewer axes than the connectivity allows also touches the items beside the run.
    const auto unite_row = [&](RunFinder& finder, uint64_t distance, int axes) {
      const uint64_t reach = axes < connectivity ? 1 : 0;
      for_each_run_in(runs, finder, start - distance - reach * before, end - distance + reach * after, unite_if_equal);
    };
    if (place[0] > 0) unite_if_equal(run - 1);
    if (place[1] > 0) unite_row(finders[0], volume.stride(1), 1);
    if (place[2] == 0) continue;
    unite_row(finders[1], volume.stride(2), 1);
    if (connectivity == 1) continue;
    if (place[1] > 0) unite_row(finders[2], volume.stride(2) + volume.stride(1), 2);
    if (place[1] + 1 < volume.lengths[1]) unite_row(finders[3], volume.stride(2) - volume.stride(1), 2);
  }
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
    const auto root_list = find_roots(
        *executor_, runs.size(), STREAK_LAMBDA(WorkRange range, DisjointSets sets) {
          unite_neighbours(runs, volume, connectivity, range, sets);
        });
    const std::span roots = root_list.span;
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
