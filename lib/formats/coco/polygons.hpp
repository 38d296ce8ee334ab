#pragma once

#include "masks/counts.hpp"

namespace streak::formats {

using Polygon = std::vector<double>;  // x and y in turn.

// Their union, down the columns, with the pixels that pycocotools gives it.
Counts draw_polygons(std::span<const Polygon> polygons, uint64_t rows, uint64_t columns);

}  // namespace streak::formats
