// The rules of the statistics, for the host and a GPU.
#pragma once

#include "spec/array_spec.hpp"
#include "support/thread_group.hpp"

namespace streak::array {

// A label's items along one axis.
struct Extent {
  constexpr void add(const Extent& other) {
    start = min_of(start, other.start);
    stop = max_of(stop, other.stop);
    twice_sum += other.twice_sum;
  }

  uint64_t start = UINT64_MAX;
  uint64_t stop = 0;
  double twice_sum = 0;  // Of their indices. It is exact up to 2^53, and cannot overflow.
};

// Of each label. Axes are in the stored order, the fastest first.
struct LabelTotals {
  void resize(size_t labels, size_t axes) {
    counts.resize(labels);
    extents.resize(labels * axes);
  }

  std::vector<uint64_t> counts;
  std::vector<Extent> extents;
};

// Moves through the array by runs, and cuts each into boxes: a part of a row, whole rows, whole slices, and so on.
class Position {
 public:
  // An array without axes is walked as one of a single item.
  explicit Position(const ArraySpec& spec) : axis_count_{std::max<size_t>(spec.shape.size(), 1)} {
    lengths_.fill(1);
    std::ranges::transform(spec.axes_by_speed(), lengths_.begin(), [&](size_t axis) { return spec.shape[axis]; });
    for (size_t axis = 0; axis < max_axes; ++axis) strides_[axis + 1] = strides_[axis] * lengths_[axis];
  }

  constexpr size_t axis_count() const { return axis_count_; }

  constexpr void move_to(uint64_t item) {
    for (size_t axis = 0; axis < axis_count_; item /= lengths_[axis++]) index_[axis] = item % lengths_[axis];
  }

  constexpr void add_run(uint64_t length, Extent* extents) {
    if (length < lengths_[0] - index_[0]) [[likely]] {
      add_box(0, length, extents);
      index_[0] += length;
      return;
    }
    while (length > 0) {
      size_t axis = 0;
      while (axis + 1 < axis_count_ && index_[axis] == 0 && length >= strides_[axis + 1]) ++axis;
      const uint64_t steps = min_of(lengths_[axis] - index_[axis], axis == 0 ? length : length / strides_[axis]);
      add_box(axis, steps, extents);
      length -= steps * strides_[axis];
      for (index_[axis] += steps; axis + 1 < axis_count_ && index_[axis] == lengths_[axis]; ++index_[++axis])
        index_[axis] = 0;
    }
  }

 private:
  // It takes so many steps along one axis, and all of the faster ones.
  constexpr void add_box(size_t along, uint64_t steps, Extent* extents) const {
    const auto items = static_cast<double>(static_cast<int64_t>(steps * strides_[along]));
    const auto add = [&](size_t axis, uint64_t count) {
      const auto start = static_cast<double>(static_cast<int64_t>(index_[axis]));
      const auto span = static_cast<double>(static_cast<int64_t>(count - 1));
      extents[axis].add({index_[axis], index_[axis] + count, items * (2 * start + span)});
    };
    for (size_t axis = 0; axis < along; ++axis) add(axis, lengths_[axis]);
    add(along, steps);
    for (size_t axis = along + 1; axis < axis_count_; ++axis) add(axis, 1);
  }

  size_t axis_count_;
  std::array<uint64_t, max_axes> lengths_{};
  std::array<uint64_t, max_axes + 1> strides_{1};
  std::array<uint64_t, max_axes> index_{};
};

}  // namespace streak::array
