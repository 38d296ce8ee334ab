// A GeoTIFF's place on the map, between its tags and the attribute `affine`.
#pragma once

#include "formats/tiff/page.hpp"

namespace streak::formats {

// Adds the attribute `bands`; and if its tags give an affine, that, for the centres of the pixels, and the spacing.
void read_map_place(ArraySpec& spec, const Page& page);

// Makes GDAL's metadata say only what holds for the bands that the array still has.
void write_band_metadata(Attributes& attributes, const Page& page);

// For an array from a GeoTIFF: makes the tags say what the affine does. False if it has no place on a map.
bool write_map_place(ArraySpec& spec, const Page& page);

}  // namespace streak::formats
