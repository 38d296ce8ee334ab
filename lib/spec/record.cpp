#include "spec/record.hpp"

#include "support/error.hpp"
#include "support/limits.hpp"
#include "support/text.hpp"

namespace streak {
namespace {

// The group that stands in for a header.
constexpr const char* layout_name = "array";
// In the order of ArrayKind.
constexpr std::array<std::string_view, 5> kind_names{"", "volume", "pictures", "masks", "instance"};

ArraySpec parse_layout(const Attributes& layout, std::string_view dtype) try {
  const auto shape = parse_shape(attribute_or_empty<std::string>(layout, "shape"));
  if (!shape) fail(ErrorCode::corrupt, "they have no shape");
  const bool is_fortran = attribute_or_empty<std::string>(layout, "order") == "F";
  ArraySpec spec{.dtype = Dtype{dtype},
                 .shape = *shape,
                 .order = is_fortran ? Order::fortran : Order::c,
                 .header = HeaderKind::record};
  spec.check_limits();
  return spec;
} catch (const Error& error) {
  fail(ErrorCode::corrupt, "its attributes describe no array: {}", error.what());
}

bool can_have_channels(const ArraySpec& spec) {
  return spec.order == Order::c && spec.shape.size() > 1 && spec.shape.back() > 0 &&
         spec.shape.back() <= max_width / spec.dtype.size();
}

}  // namespace

Attributes to_record(const ArraySpec& spec, HeaderKind header) {
  Attributes record = spec.attributes;
  if (spec.is_stream) return record;
  erase_attribute(record, layout_name);
  if (header == HeaderKind::nifti) {
    for (const char* name :
         {attribute::nifti_header, attribute::rescale, attribute::spacing, attribute::affine, attribute::time_offset})
      erase_attribute(record, name);
  }
  Attributes layout;
  if (header == HeaderKind::record) {
    layout = {{"dtype", spec.dtype.str()}, {"shape", shape_text(spec.shape)}};
    if (spec.order == Order::fortran) layout.push_back({"order", "F"});
    if (spec.channels > 1) layout.push_back({"channels", "last"});
  }
  // After a header it is a .npy or NIfTI file like any other, unless it has ids.
  if (header == HeaderKind::record ? spec.kind != ArrayKind::unknown : spec.kind >= ArrayKind::masks && !record.empty())
    layout.push_back({"kind", std::string{kind_names.at(static_cast<size_t>(spec.kind))}});
  if (!layout.empty()) record.push_back({layout_name, std::move(layout)});
  return record;
}

ArraySpec parse_spec(const ReadStart& read_start, Attributes record) {
  const Attributes layout = attribute_or_empty<Attributes>(record, layout_name);
  const auto* dtype = find_attribute<std::string>(layout, "dtype");
  ArraySpec spec =
      dtype ? parse_layout(layout, *dtype) : parse_header(read_start).value_or(ArraySpec{.is_stream = true});
  erase_attribute(record, layout_name);
  spec.attributes = std::move(record);
  if (spec.is_stream || layout.empty()) return spec;
  if (has_attribute(layout, "channels") && can_have_channels(spec)) spec.channels = spec.shape.back();
  const auto* kind = std::ranges::find(kind_names, attribute_or_empty<std::string>(layout, "kind"));
  if (kind != kind_names.end() && !kind->empty()) spec.kind = static_cast<ArrayKind>(kind - kind_names.begin());
  return spec;
}

ArraySpec stacked(std::span<const ArraySpec> arrays) {
  ArraySpec stack = arrays.front();
  if (arrays.size() == 1) return stack;
  const auto is_alike = [&](const ArraySpec& array) {
    return array.shape == stack.shape && array.dtype == stack.dtype;
  };
  if (!std::ranges::all_of(arrays, is_alike)) return {.is_stream = true};
  stack.shape.insert(stack.shape.begin(), arrays.size());
  stack.kind = std::min(stack.kind, ArrayKind::masks);
  stack.attributes.clear();
  return stack;
}

std::vector<ArraySpec> entries_of(const ArraySpec& stack) {
  std::vector<ArraySpec> arrays;
  for (const Attributes& record : attribute_or_empty<std::vector<Attributes>>(stack.attributes, attribute::entries)) {
    ArraySpec& array = arrays.emplace_back(parse_spec([](size_t /*size*/) { return ByteView{}; }, record));
    if (array.is_stream) fail(ErrorCode::corrupt, "its attributes list an entry without a dtype");
    if (stack.is_stream) continue;
    array.dtype = stack.dtype;  // The values may have changed since.
    if (stack.kind < ArrayKind::masks) array.kind = ArrayKind::pictures;
  }
  // They may have been taken from another array.
  const bool fits =
      arrays.empty() || stack.is_stream || (stacked(arrays).shape == stack.shape && stack.order == Order::c);
  return fits ? arrays : std::vector<ArraySpec>{};
}

}  // namespace streak
