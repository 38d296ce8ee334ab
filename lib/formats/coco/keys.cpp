#include "formats/coco/keys.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "support/text.hpp"

namespace streak::formats {

bool is_structural(std::string_view key) {
  static const auto words = text::words(
      "segmentation segmentations annotations annotation mask masks rle rles segm segments masklet results result "
      "predictions preds detections instances objects labels images frames videos items data output outputs");
  return std::ranges::find(words, key) != words.end();
}

std::string_view field_listed_under(std::string_view key, bool is_array) {
  for (const std::string_view column :
       {"id", "image_id", "video_id", "track_id", "category_id", "score", "file_name"}) {
    if (key == column) return column;
  }
  if (is_array && key == masklet_scores_key) return "stability_score";
  if (!is_array || !(key.ends_with('s') || key.ends_with("id"))) return "";
  constexpr auto lists =
      std::to_array<std::pair<std::string_view, std::string_view>>({{"scores", "score"},
                                                                    {"confidences", "score"},
                                                                    {"pred_scores", "score"},
                                                                    {"ids", "id"},
                                                                    {"obj_ids", "id"},
                                                                    {"object_ids", "id"},
                                                                    {"instance_ids", "id"},
                                                                    {"track_ids", "track_id"},
                                                                    {masklet_ids_key, "track_id"},
                                                                    {"image_ids", "image_id"},
                                                                    {"labels", "category_id"},
                                                                    {"classes", "category_id"},
                                                                    {"pred_classes", "category_id"},
                                                                    {"pred_labels", "category_id"},
                                                                    {"class_id", "category_id"},
                                                                    {"class_ids", "category_id"},
                                                                    {"category_ids", "category_id"}});
  for (const auto& [list, field] : lists) {
    if (key == list) return field;
  }
  return "";
}

bool describes_neighbours(std::string_view key) {
  constexpr std::array<std::string_view, 7> keys{"image", "video", "track", "category", "class", "label", "attributes"};
  return std::ranges::find(keys, key) != keys.end();
}

std::string lifted_name(std::string_view key, const std::string& name) {
  if (key == "attributes") return name;
  if (key == "image" && (name == "image_id" || name == "file_name" || name == "height" || name == "width")) return name;
  if (name == "id" || name == fmt::format("{}_id", key)) return fmt::format("{}_id", key);
  return name == "name" ? fmt::format("{}_name", key) : "";
}

}  // namespace streak::formats
