#include "formats/text/fields.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "support/text.hpp"

namespace streak::formats {
namespace {

void pack_text(std::string& packed, std::string_view text) {
  packed += static_cast<char>(text.size());
  packed += static_cast<char>(text.size() >> 8);
  packed += text;
}

std::string unpack_text(std::string_view& packed) {
  const size_t size = static_cast<uint8_t>(packed[0]) | size_t{static_cast<uint8_t>(packed[1])} << 8;
  std::string text{packed.substr(2, size)};
  packed.remove_prefix(2 + size);
  return text;
}

void rename_likeliest(Fields& fields, std::string_view name, std::span<const std::string_view> others) {
  if (find_field(fields, name)) return;
  Field* likeliest = nullptr;
  for (Field& field : fields) {
    const auto found = std::ranges::find(others, bare_name(field.name));
    if (found == others.end()) continue;
    likeliest = &field;
    others = {others.begin(), found};
  }
  if (likeliest) likeliest->name = name;
}

}  // namespace

const Field* find_field(const Fields& fields, std::string_view name) {
  const auto found = std::ranges::find(fields, name, &Field::name);
  return found == fields.end() ? nullptr : &*found;
}

Field number_field(std::string name, uint64_t number) { return {std::move(name), std::to_string(number), true}; }

Fields fields_in(const Attributes& attributes, std::string_view group) {
  Fields fields;
  for (const auto& [name, value] : attribute_or_empty<Attributes>(attributes, group)) {
    if (const auto* text = std::get_if<std::string>(&value)) fields.push_back({name, *text});
    if (const auto* json = std::get_if<Attribute::Json>(&value))
      fields.push_back({name, json->text, group != attribute::fields || is_json_number(json->text)});
  }
  return fields;
}

void set_fields(Attributes& attributes, std::string group, Fields fields) {
  Attributes members;
  members.reserve(fields.size());
  for (auto& [name, text, is_number] : fields)
    members.push_back(
        {std::move(name), is_number ? Attribute::Value{Attribute::Json{std::move(text)}} : std::move(text)});
  if (!members.empty()) set_attribute(attributes, std::move(group), std::move(members));
}

void add_new_fields(Fields& all, const Fields& fields) {
  for (const Field& field : fields) {
    if (all.size() < max_fields && !find_field(all, field.name)) all.push_back(field);
  }
}

void pack_field(std::string& packed, std::string_view name, std::string_view text, bool is_number) {
  if (packed.empty()) packed.reserve(63);  // Most take no more.
  packed += static_cast<char>(is_number);
  pack_text(packed, name);
  pack_text(packed, text);
}

Field unpack_field(std::string_view& packed) {
  const bool is_number = packed[0] != 0;
  packed.remove_prefix(1);
  return {unpack_text(packed), unpack_text(packed), is_number};
}

Fields unpack_fields(std::string_view packed) {
  Fields fields;
  fields.reserve(packed.empty() ? 0 : 4);
  while (!packed.empty()) fields.push_back(unpack_field(packed));
  return fields;
}

std::string bare_name(std::string_view name) {
  std::string bare = text::lower_case(name);
  std::erase_if(bare, [](uint8_t letter) { return std::isalnum(letter) == 0; });
  return bare;
}

void use_coco_names(Fields& fields) {
  static const auto images = text::words("imageid imgid");
  static const auto classes = text::words(class_names);
  static const auto scores = text::words(score_names);
  rename_likeliest(fields, "image_id", images);
  rename_likeliest(fields, "category_id", classes);
  rename_likeliest(fields, "score", scores);
}

bool is_id_class_or_score(std::string_view name) {
  static const auto parts = text::words(
      "class cls categ label type kind organ tissue defect species structure object score conf prob iou name file path "
      "token frame slice crowd ignore column");
  const std::string bare = bare_name(name);
  return bare.ends_with("id") || bare == "key" ||
         std::ranges::any_of(parts, [&](std::string_view part) { return bare.find(part) != std::string::npos; });
}

bool is_kept_field(std::string_view name) {
  if (name == "image_id" || name == "category_id" || name == "score" || name == "id" || name == "iscrowd") return true;
  if (name == "area") return false;
  static const auto names = text::words(
      "x y w h x0 y0 x1 y1 x2 y2 xmin ymin xmax ymax cx cy left top right bottom rows columns cols imageh imagew imgh "
      "imgw area size shape counts segmentation segmentations encodedpixels");
  static const auto parts = text::words("height width box point polygon landmark center centroid");
  const std::string bare = bare_name(name);
  if (std::ranges::find(names, bare) != names.end()) return false;
  return std::ranges::none_of(parts, [&](std::string_view part) { return bare.find(part) != std::string::npos; }) ||
         is_id_class_or_score(name);
}

std::string numbers_text(std::span<const double> numbers, std::string_view separator) {
  std::string text;
  for (const double number : numbers) text += fmt::format("{}{}", text.empty() ? "" : separator, number);
  return text;
}

bool is_json_number(std::string_view text) {
  if (!text::finite_number(text)) return false;
  // JSON has no 01, .5 or 5.
  if (text.starts_with('-')) text.remove_prefix(1);
  const auto is_digit = [&](size_t at) { return at < text.size() && text[at] >= '0' && text[at] <= '9'; };
  const size_t point = text.find('.');
  return is_digit(0) && (text[0] != '0' || !is_digit(1)) && (point == std::string_view::npos || is_digit(point + 1));
}

bool is_numeric_id(std::string_view text) {
  const auto number = text::whole_number(text);
  return number && *number >> 53 == 0 && (text[0] != '0' || text.size() == 1);
}

}  // namespace streak::formats
