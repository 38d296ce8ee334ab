#pragma once

#include "array/stored_array.hpp"

namespace streak::array {

// As Array::crops. Each frame is unpacked at most once, whatever the corners' order and the cache's size.
void read_crops(const StoredArray& array, std::span<const int64_t> corners, const Shape& shape,
                std::span<std::byte> out, Scalar fill);

}  // namespace streak::array
