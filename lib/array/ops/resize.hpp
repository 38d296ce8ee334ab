#pragma once

#include "array/ops/load.hpp"

namespace streak {
namespace array {

// Takes the nearest item, by the centres of both.
struct ResizedAxis {
  constexpr uint64_t old_index(uint64_t index) const { return (2 * index + 1) * from / (2 * to); }
  // How many new items take one of the first so many old ones.
  constexpr uint64_t new_count(uint64_t count) const { return (2 * to * count + from - 1) / (2 * from); }

  uint64_t from = 1;
  uint64_t to = 1;
};

// In the stored order, the fastest first.
struct ResizedAxes {
  ResizedAxes(const ArraySpec& old, const Shape& shape) {
    for (const size_t axis : old.axes_by_speed()) {
      if (old.shape[axis] != 1 || shape[axis] != 1) axes.at(count++) = {old.shape[axis], shape[axis]};
    }
  }

  // The first item of the old row that a new one takes.
  constexpr uint64_t old_row_start(uint64_t row) const {
    uint64_t start = 0;
    for (uint64_t axis = 1, stride = axes[0].from; axis < count; stride *= axes[axis++].from) {
      start += axes[axis].old_index(row % axes[axis].to) * stride;
      row /= axes[axis].to;
    }
    return start;
  }

  size_t count = 0;
  std::array<ResizedAxis, max_axes> axes{};
};

struct PickedRow {
  uint64_t start;
  size_t first_run;
};

}  // namespace array

template <AnyArray A>
A resize(const A& a, const Shape& shape) {
  using namespace array;
  const ArraySpec old = operand_spec(a);
  const ArraySpec spec = resized_spec(old, shape);
  const ResizedAxes resized{old, shape};
  const ResizedAxis along = resized.axes[0];
  Executor<A> executor{a};
  const OwnedSpan<Run> run_list = load_values(executor, a, old, old.order);
  const RunSpan runs = run_list;
  const size_t row_count = spec.item_count() == 0 ? 0 : spec.item_count() / along.to;
  const auto row_list = executor.template allocate<PickedRow>(row_count);
  const std::span rows = row_list.span;
  const auto end_list = tabulate<uint64_t>(
      executor, row_count, STREAK_LAMBDA(size_t row) {
        const uint64_t start = resized.old_row_start(row);
        RunSearch search;
        rows[row] = {start, search.find(runs, start)};
        return search.find(runs, start + along.from - 1) + 1 - rows[row].first_run;
      });
  const std::span ends = end_list.span;
  const auto scaled = executor.template collect<Run>(
      executor.scan(ends), STREAK_LAMBDA(WorkRange range, auto& out) {
        for_each_part(ends, range, [&](size_t row, uint64_t rank, size_t) {
          const size_t run = rows[row].first_run + rank;
          const uint64_t start = rank == 0 ? 0 : along.new_count(runs[run - 1].end - rows[row].start);
          const uint64_t end = along.new_count(min_of(runs[run].end - rows[row].start, along.from));
          out.add_if(start < end, Run{row * along.to + end, runs[run].value});
        });
      });
  return executor.store(spec, transform(executor, scaled, STREAK_LAMBDA(uint64_t word) { return word; }));
}

}  // namespace streak
