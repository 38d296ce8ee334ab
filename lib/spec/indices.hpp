// A part of an array, as NumPy's indices name it.
#pragma once

#include <streak/array.hpp>

#include "spec/array_spec.hpp"

namespace streak {

// One of those between the commas of a[10:74, ..., 5].
struct AxisIndex {
  enum class Kind : uint8_t { number, slice, ellipsis };

  Kind kind = Kind::slice;
  std::optional<int64_t> start;  // Or the number.
  std::optional<int64_t> stop;
  int64_t step = 1;
};

// Nothing unless NumPy would take the text between brackets.
std::optional<std::vector<AxisIndex>> parse_indices(std::string_view text);

struct Box {
  // Of the result, which lacks the axes that a number took. The first few axes may be kept all the same.
  Shape shape(size_t kept_axes = 0) const;

  std::vector<Slice> slices;  // For each axis.
  std::vector<bool> are_numbers = {};
  bool is_cut = false;  // A slice passed the array's edge.
};

// Throws if they are too many, or one lies wholly outside the shape.
Box resolve(const std::vector<AxisIndex>& indices, const Shape& shape);

}  // namespace streak
