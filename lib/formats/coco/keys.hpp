// What the keys around masks mean, in the JSON that datasets and detectors write.
#pragma once

#include <string>

namespace streak::formats {

// SA-V has a list of masks for each frame under the first. Its ids are by a mask's place in that list, and its scores
// are in lists as the masks are.
inline constexpr std::string_view masklets_key = "masklet";
inline constexpr std::string_view masklet_ids_key = "masklet_id";
inline constexpr std::string_view masklet_scores_key = "masklet_stability_score";

// Whether a key says what kind of thing its value is, and so is no name for it.
bool is_structural(std::string_view key);

// The field that a list under this key may hold for each mask beside it, as detectors write them. Else empty.
// Under a field's own name it is a table's column, which pandas writes as an object.
std::string_view field_listed_under(std::string_view key, bool is_array);

// Whether an object under this key describes the masks beside it, as SA-1B's image does.
bool describes_neighbours(std::string_view key);
// The name that a field of such an object has for those masks. Empty if it has none.
std::string lifted_name(std::string_view key, const std::string& name);

}  // namespace streak::formats
