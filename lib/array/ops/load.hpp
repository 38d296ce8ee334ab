// An argument's runs, in the order and with the values that an operation needs.
#pragma once

#include "array/ops/geometry.hpp"
#include "array/ops/specs.hpp"
#include "array/ops/words.hpp"
#include "spec/values.hpp"

namespace streak::array {

// Stands in for a list of runs that start `by` items later. Those that would pass the end are left empty there.
struct ShiftedRuns {
  constexpr size_t size() const { return runs.size() + 1; }
  constexpr Run operator[](size_t run) const {
    return run == 0 ? Run{by, 0} : Run{min_of(runs[run - 1].end + by, items), runs[run - 1].value};
  }

  RunSpan runs;
  uint64_t by;
  uint64_t items;
};

// Neighbouring items of one value.
struct Segment {
  uint64_t start;
  uint64_t end;
  uint64_t value;
};

// The same array in the other order. A new run starts wherever an item differs from the one before it along the slowest
// axis, or has none.
template <class A>
OwnedSpan<Run> transposed(Executor<A>& executor, RunSpan runs, StoredAxes axes) {
  const ShiftedRuns before{runs, axes.items / axes.lengths[axes.count - 1], axes.items};
  const auto find_heads = STREAK_LAMBDA(WorkRange range, auto& out) {
    for (MergeCursor<ShiftedRuns> at{runs, before, range}; at.is_in_range(); at.advance())
      out.add_if(at.start() < before.by || at.a().value != at.b().value, Segment{at.start(), at.end(), at.a().value});
  };
  const auto head_list = executor.template collect<Segment>(runs.size() + before.size(), find_heads, merge_grain);
  const std::span heads = head_list.span;
  const auto end_list = tabulate<uint64_t>(
      executor, heads.size(), STREAK_LAMBDA(size_t head) { return heads[head].end - heads[head].start; });
  const std::span ends = end_list.span;
  const uint64_t count = executor.scan(ends);

  const auto start_list = executor.template allocate<uint64_t>(count);
  const auto owner_list = executor.template allocate<uint32_t>(count);
  const std::span starts = start_list.span;
  const std::span owners = owner_list.span;
  executor.for_each_range(
      count, STREAK_LAMBDA(WorkRange range) {
        for_each_part(ends, range, [&](size_t head, uint64_t rank, size_t run) {
          starts[run] = axes.transposed(heads[head].start + rank);
          owners[run] = static_cast<uint32_t>(head);
        });
      });
  executor.sort(starts, owners, static_cast<int>(std::bit_width(axes.items)));
  return tabulate<Run>(
      executor, count, STREAK_LAMBDA(size_t run) {
        return Run{run + 1 == count ? axes.items : starts[run + 1], heads[owners[run]].value};
      });
}

template <class A>
OwnedSpan<Run> load_in_order(Executor<A>& executor, const A& array, const ArraySpec& spec, Order order) {
  const OwnedSpan<Run> runs = executor.load(array);
  const StoredAxes axes{spec};
  return spec.order == order || axes.count <= 1 || axes.items == 0 ? runs : transposed(executor, runs, axes);
}

enum class Fractions : uint8_t { allowed, refused };

inline bool may_be_rounded(const ArraySpec& spec, Fractions fractions) {
  return spec.dtype.kind() == 'f' && (rounding_tolerance(spec) > 0 || fractions == Fractions::refused);
}

// Whether all these floats are whole numbers, but for what a NIfTI header's scaling has moved.
template <class A>
bool are_whole(Executor<A>& executor, RunSpan runs, double tolerance, Fractions fractions) {
  const auto is_fraction = STREAK_LAMBDA(uint64_t word) {
    const auto value = reinterpret<double>(word);
    return !(std::fabs(value - std::rint(value)) <= tolerance);
  };
  const auto word = find_value(executor, runs, is_fraction);
  if (word && fractions == Fractions::refused) refuse_label(*word);
  return !word;
}

template <class A>
OwnedSpan<Run> rounded(Executor<A>& executor, RunSpan runs) {
  return transform(
      executor, runs, STREAK_LAMBDA(uint64_t word) {
        return reinterpret<uint64_t>(std::rint(reinterpret<double>(word)) + 0.0);  // The sum is never -0.
      });
}

// Floats that `are_whole` become those numbers.
template <class A>
OwnedSpan<Run> load_values(Executor<A>& executor, const A& array, const ArraySpec& spec, Order order,
                           Fractions fractions = Fractions::allowed) {
  const OwnedSpan<Run> runs = load_in_order(executor, array, spec, order);
  const bool rounds = may_be_rounded(spec, fractions) && are_whole(executor, runs, rounding_tolerance(spec), fractions);
  return rounds ? rounded(executor, runs) : runs;
}

// Equal labels get equal words.
template <class A>
OwnedSpan<Run> load_labels(Executor<A>& executor, const A& array, const ArraySpec& spec, Order order) {
  check_one_channel(spec);
  return load_values(executor, array, spec, order, Fractions::refused);
}

}  // namespace streak::array
