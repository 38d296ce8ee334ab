// The values that an array's stored items stand for. They differ only under a NIfTI header's scaling.
#pragma once

#include "spec/array_spec.hpp"

namespace streak {

// With the scaling, and the tolerance that follows from it.
ArraySpec scaled(ArraySpec stored, Scaling scaling);

// As nibabel has it: float64 or complex128 for a scaled array, unless its own is longer.
Dtype value_dtype(const ArraySpec& stored);
// The same array, once its items are values.
ArraySpec value_spec(const ArraySpec& stored);

// Each item as one of `value_dtype`, with nibabel's arithmetic. `items` may be the last bytes of `values`.
void to_values(const ArraySpec& stored, ByteView items, std::span<std::byte> values);
Scalar value_of(const ArraySpec& stored, const std::byte* item);

// With a tolerance of 0.5 or more, every value would count as a whole number.
constexpr bool can_round(double tolerance) { return tolerance < 0.5; }
inline double rounding_tolerance(const ArraySpec& spec) { return can_round(spec.tolerance) ? spec.tolerance : 0; }
// Where a class or a mask is needed: the whole number that lies within the tolerance, or else the value as it is.
Scalar to_label(Scalar value, double tolerance);
// Whether a caller who asks for `label` means this value.
bool is_named_by(const ArraySpec& header, Scalar value, Scalar label);

}  // namespace streak
