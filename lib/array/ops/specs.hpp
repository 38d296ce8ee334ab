// What operations ask of their arguments, and the specs of their results. It is apart since nvcc cannot compile fmt.
#pragma once

#include <streak/operations.hpp>

#include "spec/array_spec.hpp"

namespace streak::array {

void check_fits_word(Dtype dtype);
// Of the values, with all the attributes. Throws unless they fit a word.
ArraySpec operand_spec(const Array& array);
ArraySpec operand_spec(const CudaArray& array);

// Throws unless the two have one shape, and their affines, if both have one, agree.
void check_aligned(const ArraySpec& a, const ArraySpec& b);
void check_one_channel(const ArraySpec& labels);
// Along how many axes at once neighbours may differ. Throws if it is out of range.
int checked_connectivity(Connectivity connectivity, const ArraySpec& spec);

[[noreturn]] void refuse_label(uint64_t word);
[[noreturn]] void refuse_cast(uint64_t word, Dtype to);

// Of a result whose values are some of the old ones; are made from them; or have nothing to do with them.
ArraySpec with_same_values(ArraySpec spec);
ArraySpec with_new_values(ArraySpec spec, Dtype dtype);
ArraySpec with_unrelated_values(ArraySpec spec, Dtype dtype);
// With the other's affine and spacing, unless it has its own.
ArraySpec with_place_of(ArraySpec spec, const ArraySpec& other);
// Its affine and its spacing cover the same space. Throws unless the shape suits the old one.
ArraySpec resized_spec(ArraySpec spec, const Shape& shape);

// NumPy's rules for dtypes. A number's is the one that it takes beside an array of `other`.
Dtype result_type(Dtype a, Dtype b);
Dtype dtype_beside(Number number, Dtype other);
// One that holds the number exactly, if NumPy would compare it so.
Dtype dtype_to_compare(Number number, Dtype other);
// Of an operator's result. Throws if it takes no such operands.
Dtype result_type(Dtype a, Operator op, Dtype b);

}  // namespace streak::array
