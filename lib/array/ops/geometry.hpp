// An array's axes as operations walk them: in the stored order, the fastest first.
#pragma once

#include "array/ops/merge.hpp"
#include "spec/array_spec.hpp"

namespace streak::array {

// Without those of length 1. Any that are left over have the length 1.
struct StoredAxes {
  explicit StoredAxes(const ArraySpec& spec);

  // An item's number in the other order.
  constexpr uint64_t transposed(uint64_t item) const {
    uint64_t number = 0;
    for (size_t axis = 0; axis + 1 < count; ++axis) {
      number = (number + item % lengths[axis]) * lengths[axis + 1];
      item /= lengths[axis];
    }
    return number + item;
  }

  size_t count = 0;
  uint64_t items;
  std::array<uint64_t, max_axes> lengths;
  std::array<size_t, max_axes> numbers{};  // As NumPy counts them.
};

// Where neighbours matter: x is along a row, y counts the rows of a slice, and z the slices.
struct Volume {
  static constexpr size_t most_axes = 3;
  using Place = std::array<uint64_t, most_axes>;

  // Throws if more than three axes are longer than 1, or if the first counts separate masks.
  explicit Volume(const ArraySpec& spec);

  constexpr EvenRuns rows() const { return {lengths[1] * lengths[2], lengths[0]}; }
  constexpr uint64_t stride(size_t axis) const { return axis == 1 ? lengths[0] : lengths[0] * lengths[1]; }

  constexpr Place place_of(uint64_t item) const {
    // Dividing in 32 bits is several times as fast.
    if (lengths[0] * lengths[1] * lengths[2] > UINT32_MAX) return divide<uint64_t>(item);
    return divide<uint32_t>(item);
  }

  // Whether every item of this place's row lies at the array's edge.
  constexpr bool is_outer_row(const Place& place) const {
    const auto is_outer = [&](size_t axis) {
      return axis < axes && (place[axis] == 0 || place[axis] + 1 == lengths[axis]);
    };
    return is_flat || is_outer(1) || is_outer(2);
  }

  // The rows that share faces with an inner one. An offset to an earlier one wraps around.
  static constexpr size_t most_adjacent_rows = 4;
  constexpr size_t adjacent_rows() const { return 2 * (axes - 1); }
  constexpr uint64_t offset_to(size_t adjacent_row) const {
    return adjacent_row % 2 == 0 ? stride(1 + adjacent_row / 2) : -stride(1 + adjacent_row / 2);
  }

  size_t axes;  // At least 1.
  Place lengths;
  bool is_flat;  // It had an axis of length 1, along which all its items lie at the edge.

 private:
  template <class Word>
  constexpr Place divide(uint64_t item) const {
    const Word row = static_cast<Word>(item) / static_cast<Word>(lengths[0]);
    const Word slice = axes < most_axes ? 0 : row / static_cast<Word>(lengths[1]);
    return {item - row * lengths[0], row - slice * lengths[1], slice};
  }
};

}  // namespace streak::array
