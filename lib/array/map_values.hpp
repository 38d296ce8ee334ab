#pragma once

#include "array/stored_array.hpp"
#include "spec/scalar.hpp"

namespace streak::array {

// The new item for an old one, which has this value.
using MapValue = std::function<ItemBuffer(ByteView item, Scalar value)>;

// A .strk stream of `new_header` and then a new item of `new_width` bytes for each of the array's, with its options.
std::vector<std::byte> map_values(const StoredArray& array, ByteView new_header, size_t new_width, const MapValue& map);

}  // namespace streak::array
