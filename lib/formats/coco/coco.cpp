// COCO masks: JSON objects of a size and counts, or polygons.
#include <unordered_map>

#include "formats/coco/finder.hpp"
#include "formats/coco/writer.hpp"
#include "formats/text/json.hpp"
#include "formats/text/text_reader.hpp"
#include "support/text.hpp"

namespace streak::formats {
namespace {

using Size = std::array<uint64_t, 2>;

bool resembles(ByteView start) {
  std::string text = start_of_text(start);
  std::erase_if(text, [](char letter) { return text::blanks.find(letter) != std::string_view::npos; });
  return text.starts_with("{\"") || text.starts_with("[{\"") || text.starts_with("[null,");
}

std::string counted(size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::optional<Size> size_in(const Fields& fields) {
  const auto length = [&](std::string_view name) {
    const Field* field = find_field(fields, name);
    return field ? text::whole_number(field->text) : std::nullopt;
  };
  const auto height = length("height");
  const auto width = length("width");
  return height && width ? std::optional{Size{*height, *width}} : std::nullopt;
}

// Adds the field of an object further out.
void inherit(Fields& fields, Field field) {
  const auto same = std::ranges::find(fields, field.name, &Field::name);
  if (same == fields.end()) {
    fields.push_back(std::move(field));
  } else if (field.name == "key" && same->text.size() + field.text.size() < max_field_bytes) {
    *same = {"key", fmt::format("{}/{}", field.text, same->text)};
  }
}

// Null if none names the mask.
const Field* id_in(const Fields& fields) {
  for (const std::string_view name : {"id", "image_id", "file_name", "filename", "image_name", "image_path", "image",
                                      "file", "path", "key", "name", "token"}) {
    if (const Field* field = find_field(fields, name)) return field;
  }
  return nullptr;
}

// A key that is the mask's id is no field besides.
void complete(Fields& fields, std::optional<uint64_t> frame) {
  if (const Field* key = find_field(fields, "key"); key && key == id_in(fields))
    fields.erase(fields.begin() + (key - fields.data()));
  if (frame) inherit(fields, number_field("frame", *frame));
}

// Those whose names are new.
void add_json_members(Fields& members, const JsonScope& annotation) {
  const auto add = [&](const std::string& name, const std::string& json) {
    if (!find_field(members, name)) members.push_back({name, json, true});
  };
  for (std::string_view rest = annotation.fields; !rest.empty();) {
    const Field field = unpack_field(rest);
    if (is_kept_field(field.name) || field.name == "bbox" || (field.name == "area" && !field.is_number)) continue;
    add(field.name, json_of(field));
    if (field.name == "area" && !annotation.box.empty()) add("bbox", annotation.box);
  }
  for (const Field& member : annotation.json_members) {
    if (member.name != "area") add(member.name, member.text);
  }
}

class CocoParser final : public MaskParser {
 public:
  CocoParser(ByteReader& in, const FormatOptions& given) : MaskParser{Order::fortran} {
    FoundMasks found = find_coco_masks(in, given.polygons);
    warn_of_skipped(found);
    scopes_ = std::move(found.scopes);
    if (!std::ranges::all_of(found.masks, [](const FoundMask& mask) { return mask.size.has_value(); }))
      list_sizes(found);
    arrays.reserve(found.masks.size());
    for (; !found.masks.empty(); found.masks.pop_front()) add(found.masks.front());
    set_fields(attributes, attribute::document, std::move(found.document));
  }

  Fields fields_of(size_t index) const override {
    Fields fields = fields_around(places_[index].scope);
    complete(fields, places_[index].frame);
    return fields;
  }

  Fields json_members_of(size_t index) const override {
    const JsonScope* scope = &scopes_[places_[index].scope];
    while (scope->is_listed) scope = &scopes_[scope->outer];
    Fields members;
    if (scope->is_annotation) add_json_members(members, *scope);
    if (scope->is_segmentation) add_json_members(members, scopes_[scope->outer]);
    return members;
  }

 private:
  struct Place {
    size_t scope;
    std::optional<uint64_t> frame;
  };

  void warn_of_skipped(const FoundMasks& found) {
    const std::string polygons = counted(found.skipped_polygons, "polygon");
    if (found.masks.empty() && found.skipped_polygons > 0)
      fail(ErrorCode::corrupt, "it holds no RLE mask, only {}", polygons);
    if (found.masks.empty()) fail(ErrorCode::corrupt, "it holds no RLE mask");
    if (found.skipped_polygons > 0) warnings.push_back("skipped " + polygons);
    if (!found.unshared_list.empty()) {
      warnings.push_back(
          fmt::format("the list {} is left out: it has not one item for each mask", text::quoted(found.unshared_list)));
    }
    if (!found.left_out.empty())
      warnings.push_back(
          fmt::format("members that are too large are left out, such as {}", text::quoted(found.left_out)));
    if (found.empty_segmentations > 0)
      warnings.push_back(fmt::format("skipped {} without a mask", counted(found.empty_segmentations, "annotation")));
  }

  Fields fields_around(size_t scope) const {
    Fields fields;
    size_t left = 2 * max_fields;  // Or deep nesting would multiply the work for each mask.
    Fields listed;
    for (; scope != JsonScope::none && left > 0; scope = scopes_[scope].outer) {
      const std::string& packed = scopes_[scope].fields;
      if (scopes_[scope].is_listed) {
        listed.push_back(unpack_fields(packed).front());
        --left;
        continue;
      }
      if (packed.empty()) continue;
      const bool has_id = find_field(fields, "id") != nullptr || find_field(fields, "image_id") != nullptr;
      fields.reserve(fields.size() + 4);
      for (std::string_view rest = packed; !rest.empty() && left > 0; --left) {
        Field field = unpack_field(rest);
        if (has_id && field.name == "id") field.name = "parent_id";
        inherit(fields, std::move(field));
      }
    }
    use_coco_names(fields);
    // The outermost list was met first, and the nearest counts.
    for (; !listed.empty(); listed.pop_back()) inherit(fields, std::move(listed.back()));
    return fields;
  }

  // By the lists of images and videos, or else by their other masks.
  void list_sizes(const FoundMasks& found) {
    const auto list = [&](std::string_view name, const std::string& owner) {
      const Field* records = find_field(found.document, name);
      if (!records) return;
      for (const Field& record : split_json(records->text)) {
        const Fields fields = split_json(record.text);
        const Field* id = find_field(fields, "id");
        if (const auto size = size_in(fields); size && id) sizes_.try_emplace(owner + id->text, *size);
      }
    };
    list("images", "image_id");
    list("videos", "video_id");
    for (const FoundMask& mask : found.masks) {
      if (mask.size) sizes_.try_emplace(owner_in(fields_around(mask.scope)), *mask.size);
    }
  }

  // The name and the text of the id of its image or its video. Empty if it has neither.
  static std::string owner_in(const Fields& fields) {
    const Field* id = find_field(fields, "image_id");
    if (!id) id = find_field(fields, "video_id");
    return id ? id->name + id->text : "";
  }

  Size size_of(const FoundMask& mask, const Fields& fields) const {
    if (mask.size) return *mask.size;
    const std::string owner = owner_in(fields);
    const auto listed = sizes_.find(owner);
    if (listed != sizes_.end() && !owner.empty()) return listed->second;
    if (const auto own = size_in(fields)) return *own;
    if (listed != sizes_.end() && mask.polygons.empty()) return listed->second;
    fail(ErrorCode::corrupt, "it is {}, and the file gives no height and width for its image",
         mask.polygons.empty() ? "null" : "a polygon");
  }

  void add(FoundMask& mask) try {
    Fields fields = fields_around(mask.scope);
    const auto [rows, columns] = size_of(mask, fields);
    if (mask.counts.empty()) mask.counts = counts_to_string(draw_polygons(mask.polygons, rows, columns));
    const Field* id = id_in(fields);
    places_.push_back({mask.scope, mask.frame});
    add_mask(rows, columns, std::move(mask.counts), id ? id->text : "");
    complete(fields, mask.frame);
    note_fields(fields);
  } catch (const Error& error) {
    refuse_line(mask.line, fmt::format("mask {}: {}", arrays.size() + 1, error.what()), error.code());
  }

  std::deque<JsonScope> scopes_;
  std::vector<Place> places_;
  std::unordered_map<std::string, Size> sizes_;
};

}  // namespace

extern constexpr Format coco{.name = "coco",
                             .suffixes = ".json .jsonl",
                             .holds = Holds::masks,
                             .resembles = resembles,
                             .open = make_reader<CocoParser>,
                             .order = std::nullopt,
                             .own_option = "annotations",
                             .create = make_coco_writer};

}  // namespace streak::formats
