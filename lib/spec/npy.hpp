// The header of NumPy's .npy files.
#pragma once

#include "spec/array_spec.hpp"

namespace streak {

inline constexpr std::string_view npy_magic = "\x93NUMPY";

// For one axis, its size does not depend on the length.
std::vector<std::byte> make_npy_header(Dtype dtype, const Shape& shape, Order order = Order::c);

inline std::vector<std::byte> make_npy_header(const ArraySpec& spec) {
  return make_npy_header(spec.dtype, spec.shape, spec.order);
}

// Of a file that starts with the magic. It does not check the limits.
ArraySpec parse_npy_header(const ReadStart& read_start);

}  // namespace streak
