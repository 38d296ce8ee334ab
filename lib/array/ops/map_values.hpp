#pragma once

#include "array/stored_array.hpp"
#include "spec/scalar.hpp"

namespace streak::array {

// The new item for an old one, which has this value.
using MapValue = std::function<ItemBuffer(ByteView item, Scalar value)>;

// A new array in memory, with the old one's options: of this spec, after that kind of header.
Array map_values(const StoredArray& array, ArraySpec spec, HeaderKind header, const MapValue& map);

}  // namespace streak::array
