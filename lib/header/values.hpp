// The values that an array's stored items stand for. They differ only under a NIfTI header's scaling.
#pragma once

#include "header/header.hpp"

namespace streak::header {

// With the scaling, and the tolerance that follows from it.
Header scaled(Header stored, Scaling scaling);

// As nibabel has it: float64 or complex128 for a scaled array, unless its own is longer.
Dtype value_dtype(const Header& stored);
// The same array, once its items are values.
Header value_header(const Header& stored);

// Each item as one of `value_dtype`, with nibabel's arithmetic. `items` may be the last bytes of `values`.
void to_values(const Header& stored, ByteView items, std::span<std::byte> values);
Scalar value_of(const Header& stored, const std::byte* item);

// Where a class or a mask is needed: the whole number that lies within the tolerance, or else the value as it is.
Scalar to_label(Scalar value, double tolerance);
// Whether a caller who asks for `label` means this value.
bool is_named_by(const Header& header, Scalar value, Scalar label);

}  // namespace streak::header
