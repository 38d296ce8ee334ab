#include "spec/segments.hpp"

#include <charconv>
#include <set>

namespace streak {
namespace {

using Segments = std::vector<Attributes>;

// Null if there are none.
Segments* segments_in(Attributes& attributes) {
  const auto found = std::ranges::find(attributes, attribute::segments, &Attribute::name);
  return found == attributes.end() ? nullptr : std::get_if<Segments>(&found->value);
}

int64_t number_in(const Attributes& group, const char* name, int64_t usual) {
  const auto& text = attribute_or_empty<std::string>(group, name);
  std::from_chars(text.data(), text.data() + text.size(), usual);
  return usual;
}

void renumber_segments(Attributes& attributes, const Renumber& new_label, const Renumber& new_layer) {
  Segments* segments = segments_in(attributes);
  if (segments == nullptr) return;
  std::set<std::pair<int64_t, int64_t>> taken;
  Segments kept;
  for (int64_t place = 0; Attributes& group : *segments) {
    // In old files each segment is a mask in a layer of its own.
    const auto label = new_label(number_in(group, segment::label, 1));
    const auto layer = new_layer(number_in(group, segment::layer, place++));
    if (!label || !layer || !taken.emplace(*label, *layer).second) continue;
    set_attribute(group, segment::label, std::to_string(*label));
    set_attribute(group, segment::layer, std::to_string(*layer));
    kept.push_back(std::move(group));
  }
  *segments = std::move(kept);
  if (segments->empty()) erase_attribute(attributes, attribute::segments);
}

std::optional<int64_t> unchanged(int64_t number) { return number; }

}  // namespace

void erase_segment_extents(Attributes& attributes) {
  if (Segments* segments = segments_in(attributes)) {
    for (Attributes& group : *segments) erase_attribute(group, segment::extent);
  }
}

void renumber_segment_labels(Attributes& attributes, const Renumber& renumber) {
  renumber_segments(attributes, renumber, unchanged);
}

void renumber_segment_layers(Attributes& attributes, const Renumber& renumber) {
  renumber_segments(attributes, unchanged, renumber);
}

}  // namespace streak
