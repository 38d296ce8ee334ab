// A GeoTIFF's place on the map, between its tags and the attribute `affine`.
#pragma once

#include "formats/tiff/page.hpp"

namespace streak::formats {

// If its tags give an affine: adds that, for the centres of the pixels, and the spacing.
void read_map_place(ArraySpec& spec, const Page& page);

// For an array from a GeoTIFF: makes the tags say what the affine does. False if it has no place on a map.
bool write_map_place(ArraySpec& spec, const Page& page);

}  // namespace streak::formats
