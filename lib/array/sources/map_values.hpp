#pragma once

#include "array/ops/value_map.hpp"
#include "array/stored_array.hpp"

namespace streak::array {

// A new encoded array in memory, with the old one's options, after that kind of header.
Array map_values(const StoredArray& array, HeaderKind header, const ValueMap& map);

}  // namespace streak::array
