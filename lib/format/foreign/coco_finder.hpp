#pragma once

#include "format/foreign/masks.hpp"

namespace streak::foreign {

// Adds every object of a size and counts to `masks`, wherever in the JSON it stands. Returns the number of polygons,
// which it passes over.
size_t find_coco_masks(std::string_view json, MaskParser& masks);

}  // namespace streak::foreign
