// A TIFF page's tags as attributes, and back.
#pragma once

#include "formats/tiff/libtiff.hpp"
#include "formats/tiff/page.hpp"

namespace streak::formats {

// Names in the attribute `tiff_tags`.
namespace tiff_tag {
inline constexpr const char* description = "ImageDescription";
inline constexpr const char* gdal_metadata = "GDAL_METADATA";
inline constexpr const char* photometric = "PhotometricInterpretation";
inline constexpr const char* samples = "SamplesPerPixel";
inline constexpr const char* planar = "PlanarConfiguration";
inline constexpr const char* tile_columns = "TileWidth";
inline constexpr const char* tile_rows = "TileLength";
}  // namespace tiff_tag

// The attribute with GeoTIFF's tags that count on where the pixels are. A box has only its `affine`.
inline constexpr const char* tiff_place_name = "tiff_place";

// Of the page at which the file is.
Attributes read_tags(Tiff& file, const Page& page);

inline const Attributes& tags_in(const Attributes& attributes) {
  return attribute_or_empty<Attributes>(attributes, attribute::tiff_tags);
}
// The first number of one in `tiff_tags`, or else 0.
uint32_t tag_number(const Attributes& attributes, std::string_view name);

// Those that say what the samples mean, for each page. They come after those of the samples' size.
void write_colour_tags(Tiff& file, const Page& page, const Attributes& attributes);
// The rest, for the first page.
void write_other_tags(Tiff& file, const Attributes& attributes);

}  // namespace streak::formats
