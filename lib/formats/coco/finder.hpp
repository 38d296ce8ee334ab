// Finds the masks in JSON, wherever they stand.
#pragma once

#include <deque>

#include "formats/byte_reader.hpp"
#include "formats/coco/polygons.hpp"
#include "formats/text/fields.hpp"

namespace streak::formats {

// An object or a list with masks inside. They inherit its fields.
struct JsonScope {
  static constexpr size_t none = SIZE_MAX;

  size_t outer = none;
  std::string fields;      // Packed. The key that names it is the field "key".
  bool is_listed = false;  // Its one field is from a list beside the masks, and counts only if a mask lacks its own.
  bool is_annotation = false;    // It is a mask, or has one as a member.
  bool is_segmentation = false;  // It is such a member.
  std::string box = {};          // Its bbox, as JSON.
  Fields json_members = {};      // Those of an annotation that are not fields.
};

struct FoundMask {
  // Polygons have no size of their own, and nor has a null without neighbours.
  std::optional<std::array<uint64_t, 2>> size;
  std::string counts;  // Checked, in COCO's string. Empty for a null or polygons.
  std::vector<Polygon> polygons;
  size_t scope = JsonScope::none;
  std::optional<uint64_t> frame;
  uint64_t line = 0;
  size_t masklet = SIZE_MAX;  // In SA-V, its place in its frame's list.
};

struct FoundMasks {
  std::deque<FoundMask> masks;
  std::deque<JsonScope> scopes;
  Fields document;       // An annotation file's members but for its annotations, as in `Mask::json_members`.
  std::string left_out;  // The key of a member that is too large to keep.
  size_t skipped_polygons = 0;
  size_t empty_segmentations = 0;
  std::string unshared_list;  // The key of a list of ids, classes or scores that does not fit its masks.
};

// Takes any number of documents, as in JSON Lines.
FoundMasks find_coco_masks(ByteReader& in, bool keeps_polygons);

}  // namespace streak::formats
