#include "formats/masks/label_maps.hpp"

#include <fmt/ranges.h>

#include <map>
#include <queue>
#include <unordered_map>

#include "array/sources/transpose.hpp"
#include "formats/masks/mask.hpp"
#include "formats/text/json.hpp"
#include "support/text.hpp"
#include "support/warnings.hpp"

namespace streak::formats {
namespace {

// Set pixels of one mask, down the columns.
struct Stroke {
  uint64_t start;
  uint64_t end;
  size_t mask;
};

// Where strokes overlap, that of the later mask shows.
RunTable draw(std::vector<Stroke> strokes, std::span<const uint32_t> labels, const ArraySpec& spec) {
  std::ranges::sort(strokes, {}, &Stroke::start);
  const auto lies_under = [](const Stroke& a, const Stroke& b) { return a.mask < b.mask; };
  std::priority_queue<Stroke, std::vector<Stroke>, decltype(lies_under)> open;
  RunTable table{spec.dtype.size()};
  auto next = strokes.begin();
  for (uint64_t at = 0; at < spec.item_count(); at = table.items()) {
    for (; next != strokes.end() && next->start == at; ++next) open.push(*next);
    while (!open.empty() && open.top().end <= at) open.pop();
    const uint64_t end =
        std::min(next != strokes.end() ? next->start : spec.item_count(), open.empty() ? UINT64_MAX : open.top().end);
    const uint32_t label = open.empty() ? 0 : labels[open.top().mask];
    table.add(std::as_bytes(std::span{&label, 1}).first(table.width), end - at);
  }
  return table;
}

std::string text_of(const Fields& fields, std::string_view name) {
  const Field* field = find_field(fields, name);
  return field != nullptr ? field->text : "";
}

class LabelMapReader final : public FormatReader {
 public:
  explicit LabelMapReader(const MaskParser& masks) : masks_{&masks} {
    file_name = masks.file_name;
    options.option_prefix = masks.options.option_prefix;
    warnings = masks.all_warnings();
    list_images();
    std::vector<std::string> classes;
    classes.reserve(masks.arrays.size());
    for (size_t mask = 0; mask < masks.arrays.size(); ++mask) {
      const Fields fields = masks.fields_of(mask);
      add_mask(mask, fields);
      classes.push_back(text_of(fields, "category_id"));
    }
    number_classes(classes);
    const size_t bits = std::bit_width(largest_label_);
    for (Image& image : images_) {
      if (image.shape.empty()) {
        warn_once(warnings, "images that have neither a size nor a mask are left out");
        continue;
      }
      ArraySpec& spec = arrays.emplace_back(spec_of_width(std::bit_ceil(divide_up(bits, 8)), image.shape));
      spec.kind = ArrayKind::pictures;
      spec.attributes = {{"image", std::move(image.name)}};
    }
    std::erase_if(images_, [](const Image& image) { return image.shape.empty(); });
  }

  RunSourcePtr plain(Pass& pass) override {
    if (arrays.size() != 1)
      fail(ErrorCode::invalid_argument, "it has {} images, and each needs a file of its own", arrays.size());
    return next_array(pass, false);
  }

  RunSourcePtr next_array(Pass& pass, bool /*takes_streams*/) override {
    if (next_image_ == arrays.size()) return nullptr;
    ArraySpec spec = arrays[next_image_];
    spec.attributes.clear();
    spec.order = Order::fortran;
    std::vector<Stroke> strokes;
    for (const size_t index : images_[next_image_++].masks) {
      Mask mask = masks_->mask(index);
      mask.reorder(Order::fortran);
      for (uint64_t run = 0, at = 0; run < mask.counts.size(); at += mask.counts[run++]) {
        if (run % 2 == 1) strokes.push_back({at, at + mask.counts[run], index});
      }
      check_mask_runs(strokes.size());
    }
    pass.advance(spec.items_size());
    RunTable table = draw(std::move(strokes), labels_, spec);
    return array::in_order(source_of(std::move(spec), std::move(table)), Order::c, pass.options());
  }

 private:
  struct Image {
    std::string name;
    Shape shape = {};
    std::vector<size_t> masks = {};
  };

  Image& image_with(const std::string& id, const std::string& picture) {
    const auto [place, is_new] = places_.try_emplace(id, images_.size());
    if (is_new) images_.push_back({picture.empty() ? id : picture});
    return images_[place->second];
  }

  std::string listed(std::string_view name) const {
    return text_of(fields_in(masks_->attributes, attribute::document), name);
  }

  // Those of an annotation file, which may have no masks.
  void list_images() {
    for (const Field& record : split_json(listed("images"))) {
      const Fields fields = split_json(record.text);
      if (find_field(fields, "id") == nullptr) continue;
      Image& image = image_with(text_of(fields, "id"), text_of(fields, "file_name"));
      const auto rows = text::whole_number(text_of(fields, "height"));
      const auto columns = text::whole_number(text_of(fields, "width"));
      if (rows && columns && checked_area(*rows, *columns) > 0) image.shape = {*rows, *columns};
    }
  }

  void add_mask(size_t mask, const Fields& fields) {
    const ArraySpec& spec = masks_->arrays[mask];
    std::string id = text_of(fields, "image_id");
    if (id.empty() && find_field(fields, "frame") != nullptr)
      id = text::trimmed(fmt::format("{}_{}", text_of(fields, "video_id"), text_of(fields, "frame")), "_");
    if (id.empty()) id = text_of(fields, "file_name");
    if (id.empty()) id = attribute_or_empty<std::string>(spec.attributes, attribute::id);
    Image& image = image_with(id, text_of(fields, "file_name"));
    if (image.shape.empty()) image.shape = spec.shape;
    if (image.shape != spec.shape) {
      fail(ErrorCode::invalid_argument, "mask {} is {}, but its image {} is {}", mask + 1, shape_text(spec.shape),
           text::quoted(image.name), shape_text(image.shape));
    }
    image.masks.push_back(mask);
  }

  // 0 is the background, so no class may have it.
  void number_classes(const std::vector<std::string>& classes) {
    std::map<std::string, uint32_t> labels;
    for (const std::string& name : classes) labels.emplace(name, 0);
    if (labels.size() > 1 && labels.contains(""))
      fail(ErrorCode::invalid_argument,
           "some masks have a class and some have none, so those have no value in a label map");
    const auto has_several = [](const Image& image) { return image.masks.size() > 1; };
    if (labels.contains("") && std::ranges::any_of(images_, has_several))
      warnings.emplace_back("the masks have no classes, so all of an image's get the value 1");
    // So that files with the same categories agree, whichever of them they use.
    for (const Field& record : split_json(labels.contains("") ? "" : listed("categories"))) {
      if (const std::string id = text_of(split_json(record.text), "id"); !id.empty()) labels.emplace(id, 0);
    }
    const auto number_of = [](const std::string& name) {
      return name.empty() ? 1 : text::whole_number(name).value_or(UINT32_MAX);
    };
    if (std::ranges::all_of(labels, [&](const auto& each) { return number_of(each.first) < UINT32_MAX; })) {
      const bool shifts = std::ranges::any_of(labels, [&](const auto& each) { return number_of(each.first) == 0; });
      for (auto& [name, label] : labels) label = static_cast<uint32_t>(number_of(name)) + (shifts ? 1 : 0);
      if (shifts) warnings.emplace_back("there is a class 0, so each class's value is its number plus 1");
    } else {
      std::vector<std::string> legend;
      for (auto& [name, label] : labels) {
        label = static_cast<uint32_t>(legend.size() + 1);
        legend.push_back(fmt::format("{} {}", label, text::quoted(name)));
      }
      warnings.push_back(fmt::format("the classes are numbered: {}", fmt::join(legend, ", ")));
    }
    for (const auto& [name, label] : labels) largest_label_ = std::max(largest_label_, label);
    labels_.reserve(classes.size());
    for (const std::string& name : classes) labels_.push_back(labels[name]);
  }

  const MaskParser* masks_;
  std::vector<Image> images_;
  std::unordered_map<std::string, size_t> places_;  // By their ids, while they are listed.
  std::vector<uint32_t> labels_;                    // For each mask.
  uint32_t largest_label_ = 1;
  size_t next_image_ = 0;
};

}  // namespace

std::unique_ptr<FormatReader> label_maps_of(FormatReader& file) {
  const auto* masks = dynamic_cast<const MaskParser*>(&file.contents());
  if (masks == nullptr)
    fail(ErrorCode::invalid_argument,
         "a label map is drawn from the masks of a COCO or CSV file, and it is neither; convert stored masks to COCO "
         "first");
  return std::make_unique<LabelMapReader>(*masks);
}

}  // namespace streak::formats
