#include "formats/tiff/geotiff.hpp"

#include <cmath>

#include "formats/tiff/tags.hpp"
#include "spec/place.hpp"
#include "support/text.hpp"

namespace streak::formats {
namespace {

using Numbers = Attribute::Numbers;

// For x and for y: the step to the next column, that to the next row, and the place of the first pixel.
using Transform = std::array<std::array<double, 3>, 2>;

// The array's axis of the page's rows, which that of the columns follows. Nothing unless an affine places both.
std::optional<size_t> row_axis(const ArraySpec& spec, const Page& page) {
  for (size_t axis = 0; axis + 1 < std::min(spec.shape.size(), spatial_axes); ++axis) {
    const Shape after{spec.shape.begin() + static_cast<ptrdiff_t>(axis) + 2, spec.shape.end()};
    if (spec.shape[axis] == page.rows && spec.shape[axis + 1] == page.columns &&
        shape_bytes(after, 1) == page.samples_in(1) && (axis > 0 || !page.is_planar))
      return axis;
  }
  return std::nullopt;
}

// From the point that the tags place to the pixel's centre, in pixels.
double shift_to_centre(const Attributes& attributes) {
  constexpr double raster_type = 1025;
  constexpr double pixel_is_point = 2;
  const auto& keys = attribute_or_empty<Numbers>(tags_in(attributes), "GeoKeyDirectory");
  for (size_t key = 4; key + 4 <= keys.size(); key += 4) {
    if (keys[key] == raster_type && keys[key + 3] == pixel_is_point) return 0;
  }
  return 0.5;
}

std::optional<Transform> transform_in(const Attributes& place) {
  const auto& matrix = attribute_or_empty<Numbers>(place, "ModelTransformation");
  const auto& scale = attribute_or_empty<Numbers>(place, "ModelPixelScale");
  const auto& tie = attribute_or_empty<Numbers>(place, "ModelTiepoint");
  if (scale.size() >= 2 && tie.size() >= 6)
    return Transform{{{scale[0], 0, tie[3] - tie[0] * scale[0]}, {0, -scale[1], tie[4] + tie[1] * scale[1]}}};
  if (matrix.size() != 16) return std::nullopt;
  return Transform{{{matrix[0], matrix[1], matrix[3]}, {matrix[4], matrix[5], matrix[7]}}};
}

// GDAL's items, with the bands' new numbers. Statistics are left out: GDAL finds them again, and they may be stale.
std::string true_items(std::string_view metadata, std::optional<Bands> bands, uint16_t count) {
  constexpr std::string_view end_mark = "</Item>";
  constexpr std::string_view band_mark = " sample=\"";
  std::string kept;
  for (size_t start = 0, end = 0;
       (start = metadata.find("<Item ")) < (end = metadata.find(end_mark)) && end != std::string_view::npos;) {
    kept += metadata.substr(0, start);
    std::string item{metadata.substr(start, end + end_mark.size() - start)};
    metadata.remove_prefix(end + end_mark.size());
    if (item.starts_with("<Item name=\"STATISTICS_")) continue;
    if (const size_t mark = item.find(band_mark); mark < item.find('>')) {
      const size_t digits = mark + band_mark.size();
      const size_t size = item.find('"', digits) - digits;
      const double old = text::finite_number(item.substr(digits, size)).value_or(-1);
      const double band = bands ? (old - bands->first) / bands->step : -1;
      if (band < 0 || band >= count || band != std::floor(band)) continue;
      item.replace(digits, size, std::to_string(static_cast<int>(band)));
    }
    kept += item;
  }
  return kept += metadata;
}

}  // namespace

void write_band_metadata(Attributes& attributes, const Page& page) {
  Attributes tags = tags_in(attributes);
  const auto& metadata = attribute_or_empty<std::string>(tags, tiff_tag::gdal_metadata);
  if (metadata.empty()) return;
  set_attribute(tags, tiff_tag::gdal_metadata, true_items(metadata, bands_of(attributes), page.samples));
  set_attribute(attributes, attribute::tiff_tags, std::move(tags));
}

void read_map_place(ArraySpec& spec, const Page& page) {
  const bool has_metadata = has_attribute(tags_in(spec.attributes), tiff_tag::gdal_metadata);
  if ((has_metadata || has_attribute(spec.attributes, tiff_place_name)) && spec.shape == page.shape()) {
    const size_t axis = page.is_planar ? 0 : 2;
    set_bands(spec.attributes, page.samples > 1 ? Bands{axis} : Bands{});
  }
  const auto transform = transform_in(attribute_or_empty<Attributes>(spec.attributes, tiff_place_name));
  const auto rows = row_axis(spec, page);
  if (!transform || !rows) return;
  Affine affine{};
  for (size_t part = 0; part < 2; ++part) {
    const auto [by_column, by_row, start] = transform->at(part);
    affine[part][*rows] = by_row;
    affine[part][*rows + 1] = by_column;
    affine[part].back() = start + (by_column + by_row) * shift_to_centre(spec.attributes);
    if (!std::isfinite(affine[part].back())) return;
  }
  affine[2][*rows == 0 ? 2 : 0] = 1;
  Numbers spacing(spec.shape.size(), 1);
  for (const size_t axis : {*rows, *rows + 1}) spacing[axis] = std::hypot(affine[0][axis], affine[1][axis]);
  set_affine(spec.attributes, affine);
  set_attribute(spec.attributes, attribute::spacing, std::move(spacing));
  set_attribute(spec.attributes, attribute::unit, "map");
}

bool write_map_place(ArraySpec& spec, const Page& page) {
  const auto affine = affine_attribute(spec.attributes);
  const auto rows = row_axis(spec, page);
  if (!affine || !rows || attribute_or_empty<std::string>(spec.attributes, attribute::unit) != "map") return false;
  if (transform_in(attribute_or_empty<Attributes>(spec.attributes, tiff_place_name))) return true;  // It has not moved.
  if ((*affine)[2][*rows] != 0 || (*affine)[2][*rows + 1] != 0) return false;  // It is a cut across the bands.

  Transform transform{};
  for (size_t part = 0; part < 2; ++part) {
    const auto& row = (*affine)[part];
    transform.at(part) = {row[*rows + 1], row[*rows],
                          row.back() - (row[*rows + 1] + row[*rows]) * shift_to_centre(spec.attributes)};
  }
  const auto [x, y] = transform;
  const bool has_north_up = x[0] > 0 && x[1] == 0 && y[0] == 0 && y[1] < 0;
  set_attribute(spec.attributes, tiff_place_name,
                has_north_up ? Attributes{{"ModelPixelScale", Numbers{x[0], -y[1], 0}},
                                          {"ModelTiepoint", Numbers{0, 0, 0, x[2], y[2], 0}}}
                             : Attributes{{"ModelTransformation",
                                           Numbers{x[0], x[1], 0, x[2], y[0], y[1], 0, y[2], 0, 0, 0, 0, 0, 0, 0, 1}}});
  return true;
}

}  // namespace streak::formats
