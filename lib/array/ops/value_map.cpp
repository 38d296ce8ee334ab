#include "array/ops/value_map.hpp"

#include "array/ops/words.hpp"
#include "codec/palette.hpp"
#include "runs/items.hpp"
#include "spec/segments.hpp"
#include "spec/values.hpp"

namespace streak::array {
namespace {

// Whether each of the sorted values stands for a whole number of its own. From steps of 1 on, any value would.
bool are_classes(const std::vector<Scalar>& values, double tolerance) {
  const auto class_of = [&](Scalar value) { return to_label(value, tolerance).real; };
  return can_round(tolerance) &&
         std::ranges::all_of(values, [&](Scalar value) { return class_of(value) == std::round(class_of(value)); }) &&
         std::ranges::adjacent_find(values, {}, class_of) == values.end();
}

// Finds the new item for an old value.
class NewItems {
 public:
  explicit NewItems(const NewLabels& labels) : dtype_{labels.dtype}, old_{width_, labels.old_items.size() / width_} {
    const auto numbers = old_.add(canonical(labels.old_items));
    // Of an old label that is named twice, the last counts.
    new_items_.resize(old_.size() * width_);
    for (size_t row = 0; row < numbers.size(); ++row)
      copy_item(&labels.new_items[row * width_], width_, &new_items_[numbers[row] * width_]);
  }

  // Values that are not named stay.
  void convert(ByteView from, std::span<std::byte> to) {
    const auto numbers = old_.find(canonical(from));
    for (size_t at = 0; at < numbers.size(); ++at)
      copy_item(numbers[at] == codec::no_label ? &from[at * width_] : &new_items_[numbers[at] * width_], width_,
                &to[at * width_]);
  }

  std::optional<Scalar> find(Scalar value) {
    const auto item = to_item(dtype_, value);
    const codec::Label number = item ? old_.find(canonical(ByteView{*item}.first(width_)))[0] : codec::no_label;
    return number == codec::no_label ? std::nullopt : std::optional{to_scalar(dtype_, &new_items_[number * width_])};
  }

  bool has_new_label(Scalar label) const {
    for (size_t at = 0; at < new_items_.size(); at += width_) {
      if (to_scalar(dtype_, &new_items_[at]) == label) return true;
    }
    return false;
  }

 private:
  ByteView canonical(ByteView items) {
    const auto keys = copy_into(keys_.reserve(items.size()), items);
    make_canonical(dtype_, keys);
    return keys;
  }

  Dtype dtype_;
  size_t width_ = dtype_.size();
  codec::Palette old_;
  std::vector<std::byte> new_items_;  // By the old ones' numbers.
  Buffer keys_;
};

// A map that takes one value at a time.
template <class NewValue>
ValueMap by_value(Dtype from, ArraySpec result, const NewValue& new_value) {
  const Dtype to = result.dtype;
  return {std::move(result), [=](ByteView values, std::span<std::byte> items) {
            for (size_t at = 0; at < values.size() / from.size(); ++at) {
              const ItemBuffer item = to_item_or_throw(to, new_value(to_scalar(from, &values[at * from.size()])));
              copy_item(item.data(), to.size(), &items[at * to.size()]);
            }
          }};
}

}  // namespace

NewLabels::NewLabels(Dtype type, const std::vector<std::pair<Scalar, Scalar>>& old_and_new) : dtype{type} {
  for (const auto& [old_label, new_label] : old_and_new) add(old_label, new_label);
}

void NewLabels::add(Scalar old_label, Scalar new_label) {
  const ItemBuffer new_item = to_item_or_throw(dtype, new_label);
  const auto old_item = to_item(dtype, old_label);
  if (!old_item) return;
  by_item_size(dtype.size(), [&, old = *old_item](auto size) {
    old_items.insert(old_items.end(), old.begin(), old.begin() + size());
    new_items.insert(new_items.end(), new_item.begin(), new_item.begin() + size());
  });
}

ValueMap remap_rule(const ArraySpec& values, const NewLabels& labels,
                    const std::function<const std::vector<Scalar>&()>& own_labels) {
  const auto items = std::make_shared<NewItems>(labels);
  ArraySpec spec = with_new_values(values, values.dtype);
  const auto& no_data = attribute_or_empty<Attribute::Numbers>(values.attributes, attribute::no_data);
  // A label that takes that value would vanish.
  if (no_data.size() == 1 && items->has_new_label(no_data[0])) erase_attribute(spec.attributes, attribute::no_data);
  renumber_segment_labels(spec.attributes, [&](int64_t label) -> std::optional<int64_t> {
    const auto named = items->find(static_cast<long double>(label));
    if (!named) return label;
    const auto item = to_item(Dtype{"i8"}, *named);
    const int64_t number = item ? load_word<int64_t>(item->data()) : 0;
    return number == 0 ? std::nullopt : std::optional{number};
  });
  const double tolerance = values.tolerance;
  if (tolerance == 0)
    return {std::move(spec), [items](ByteView from, std::span<std::byte> to) { items->convert(from, to); }};
  // The result has no scaling that would excuse a class which is not quite whole.
  const bool holds_classes = are_classes(own_labels(), tolerance);
  return by_value(values.dtype, std::move(spec), [=](Scalar value) {
    const Scalar label = to_label(value, tolerance);
    return items->find(value).value_or(items->find(label).value_or(holds_classes ? label : value));
  });
}

ValueMap mask_rule(const ArraySpec& values, Scalar label) {
  return by_value(values.dtype, with_new_values(values, Dtype{"bool"}),
                  [values, wanted = as_stored(values.dtype, label)](Scalar value) {
                    return wanted && is_named_by(values, value, *wanted) ? 1 : 0;
                  });
}

ValueMap in_big_endian(ValueMap map) {
  const Dtype dtype = map.spec.dtype = with_byte_order(map.spec.dtype, true);
  map.convert = [dtype, convert = std::move(map.convert)](ByteView from, std::span<std::byte> to) {
    convert(from, to);
    swap_bytes(dtype, to, to);
  };
  return map;
}

std::vector<Replacement> replacements(const std::vector<Tally>& words, Dtype dtype, const ValueMap& map) {
  std::vector<Replacement> table;
  for (const Tally& each : sorted(words, Dtype{"u8"}, Dtype{"u8"})) {
    const uint64_t old_item = item_of_word(each.a, dtype);
    uint64_t new_item = 0;
    map.convert(std::as_bytes(std::span{&old_item, 1}).first(dtype.size()),
                std::as_writable_bytes(std::span{&new_item, 1}).first(map.spec.dtype.size()));
    table.push_back({each.a, word_of_item(new_item, map.spec.dtype)});
  }
  return table;
}

}  // namespace streak::array
