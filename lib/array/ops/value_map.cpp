#include "array/ops/value_map.hpp"

#include <map>

#include "array/ops/words.hpp"
#include "spec/segments.hpp"
#include "spec/values.hpp"

namespace streak::array {
namespace {

// Whether each of the sorted values stands for a whole number of its own. From steps of 1 on, any value would.
bool are_classes(const std::vector<Scalar>& values, double tolerance) {
  const auto class_of = [&](Scalar value) { return to_label(value, tolerance).real; };
  return tolerance < 0.5 &&
         std::ranges::all_of(
             values, [&](Scalar value) { return class_of(value) == std::round(class_of(value)); }) &&
         std::ranges::adjacent_find(values, {}, class_of) == values.end();
}

}  // namespace

ValueMap remap_rule(const ArraySpec& values, const std::vector<std::pair<Scalar, Scalar>>& old_and_new,
                    const std::function<const std::vector<Scalar>&()>& labels) {
  const Dtype dtype = values.dtype;
  const double tolerance = values.tolerance;
  std::map<Scalar, ItemBuffer, ScalarLess> new_items;
  ArraySpec spec = with_new_values(values, dtype);
  const auto& no_data = attribute_or_empty<Attribute::Numbers>(values.attributes, attribute::no_data);
  for (const auto& [old_label, new_label] : old_and_new) {
    // A label that takes that value would vanish.
    if (no_data.size() == 1 && new_label == Scalar{no_data[0]}) erase_attribute(spec.attributes, attribute::no_data);
    const ItemBuffer item = to_item_or_throw(dtype, new_label);
    if (const auto value = as_stored(dtype, old_label)) new_items[*value] = item;
  }
  renumber_segment_labels(spec.attributes, [&](int64_t label) -> std::optional<int64_t> {
    const auto named = new_items.find(Scalar{static_cast<long double>(label)});
    if (named == new_items.end()) return label;
    const auto item = to_item(Dtype{"i8"}, to_scalar(dtype, named->second.data()));
    const int64_t number = item ? load_word<int64_t>(item->data()) : 0;
    return number == 0 ? std::nullopt : std::optional{number};
  });
  // The result has no scaling that would excuse a class which is not quite whole.
  const bool holds_classes = tolerance > 0 && are_classes(labels(), tolerance);
  return {std::move(spec), [=, new_items = std::move(new_items)](Scalar value) -> std::optional<ItemBuffer> {
            const Scalar label = to_label(value, tolerance);
            auto named = new_items.find(value);
            if (named == new_items.end() && tolerance > 0) named = new_items.find(label);
            if (named != new_items.end()) return named->second;
            if (tolerance > 0) return to_item_or_throw(dtype, holds_classes ? label : value);
            return std::nullopt;
          }};
}

ValueMap mask_rule(const ArraySpec& values, Scalar label) {
  return {with_new_values(values, Dtype{"bool"}), [values, wanted = as_stored(values.dtype, label)](Scalar value) {
            return ItemBuffer{std::byte{wanted && is_named_by(values, value, *wanted)}};
          }};
}

std::vector<Replacement> replacements(const std::vector<Tally>& words, Dtype dtype, const ValueMap& map) {
  std::vector<Replacement> table;
  for (const Tally& each : sorted(words, Dtype{"u8"}, Dtype{"u8"})) {
    const auto item = map.item_for(scalar_of_word(each.a, dtype));
    table.push_back({each.a, item ? word_of_item(load_word(item->data()), map.spec.dtype) : each.a});
  }
  return table;
}

}  // namespace streak::array
