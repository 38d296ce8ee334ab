// The attribute `segments`: what 3D Slicer says of each label. It has a group for each, with Slicer's own names.
#pragma once

#include <functional>
#include <optional>

#include "spec/attributes.hpp"

namespace streak {

namespace segment {
inline constexpr const char* label = "LabelValue";
inline constexpr const char* layer = "Layer";
inline constexpr const char* extent = "Extent";
}  // namespace segment

// For an array whose items have changed or moved: Slicer reads a segment only within its stated extent.
void erase_segment_extents(Attributes& attributes);

// Each gives the segments new numbers, and drops those that get none. Of several that become one, the first stays.
using Renumber = std::function<std::optional<int64_t>(int64_t)>;
void renumber_segment_labels(Attributes& attributes, const Renumber& renumber);
void renumber_segment_layers(Attributes& attributes, const Renumber& renumber);

}  // namespace streak
