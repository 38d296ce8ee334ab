#include "spec/indices.hpp"

#include <charconv>

#include "support/error.hpp"
#include "support/text.hpp"

namespace streak {
namespace {

// False unless it is a number, or blank.
bool parse_number(std::string_view text, std::optional<int64_t>& number) {
  text = text::trimmed(text);
  if (text.empty()) return true;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number.emplace());
  return error == std::errc{} && end == text.end() && number != INT64_MIN;
}

std::optional<AxisIndex> parse_index(std::string_view text) {
  if (text::trimmed(text) == "...") return AxisIndex{.kind = AxisIndex::Kind::ellipsis};
  const auto parts = text::split(text, ':');
  std::array<std::optional<int64_t>, 3> numbers;
  for (size_t part = 0; part < parts.size(); ++part) {
    if (part == numbers.size() || !parse_number(parts[part], numbers.at(part))) return std::nullopt;
  }
  if (numbers[2] == 0 || (parts.size() == 1 && !numbers[0])) return std::nullopt;
  return AxisIndex{parts.size() == 1 ? AxisIndex::Kind::number : AxisIndex::Kind::slice, numbers[0], numbers[1],
                   numbers[2].value_or(1)};
}

void add_axis(Box& box, const AxisIndex& index, const Shape& shape) {
  const size_t axis = box.slices.size();
  const auto length = static_cast<int64_t>(shape[axis]);
  const bool is_number = index.kind == AxisIndex::Kind::number;
  const bool goes_back = index.step < 0;
  std::optional<int64_t> outside;
  // As Python's slice.indices.
  const auto place = [&](std::optional<int64_t> given, bool at_end) {
    const int64_t least = goes_back ? -1 : 0;
    if (!given) return least + (at_end ? length : 0);
    if (*given < -length + least || *given > length - (is_number ? 1 : 0)) outside = outside ? outside : given;
    return std::clamp(*given < 0 ? *given + length : *given, least, least + length);
  };
  const int64_t start = place(index.start, goes_back);
  const int64_t stop = is_number ? start + 1 : place(index.stop, !goes_back);
  const int64_t span = std::max<int64_t>(goes_back ? start - stop : stop - start, 0);
  if (!outside && span == 0 && index.start == length && index.stop != length) outside = index.start;
  if (outside && (is_number || span == 0)) {
    fail(ErrorCode::invalid_argument, "the box lies outside the shape {}: axis {} has no index {}", shape_text(shape),
         axis, *outside);
  }
  const uint64_t count = divide_up(static_cast<uint64_t>(span), static_cast<uint64_t>(std::abs(index.step)));
  box.slices.push_back({static_cast<uint64_t>(std::max<int64_t>(start, 0)), count, index.step});
  box.are_numbers.push_back(is_number);
  box.is_cut = box.is_cut || outside;
}

}  // namespace

std::optional<std::vector<AxisIndex>> parse_indices(std::string_view text) {
  text = text::trimmed(text);
  if (text.starts_with('[') && text.ends_with(']')) text = text.substr(1, text.size() - 2);
  if (text.ends_with(',')) text.remove_suffix(1);
  std::vector<AxisIndex> indices;
  for (const std::string_view part : text::split(text, ',')) {
    const auto index = parse_index(part);
    if (!index) return std::nullopt;
    indices.push_back(*index);
  }
  return std::ranges::count(indices, AxisIndex::Kind::ellipsis, &AxisIndex::kind) <= 1 ? std::optional{indices}
                                                                                       : std::nullopt;
}

Shape Box::shape(size_t kept_axes) const {
  Shape shape;
  for (size_t axis = 0; axis < slices.size(); ++axis) {
    if (axis < kept_axes || !are_numbers[axis]) shape.push_back(slices[axis].count);
  }
  return shape;
}

Box resolve(const std::vector<AxisIndex>& indices, const Shape& shape) {
  const size_t named =
      indices.size() - static_cast<size_t>(std::ranges::count(indices, AxisIndex::Kind::ellipsis, &AxisIndex::kind));
  if (named > shape.size()) {
    fail(ErrorCode::invalid_argument, "the box has {} axes, but the shape is {}", named, shape_text(shape));
  }
  Box box;
  for (const AxisIndex& index : indices) {
    const size_t axes = index.kind == AxisIndex::Kind::ellipsis ? shape.size() - named : 1;
    for (size_t axis = 0; axis < axes; ++axis) add_axis(box, index, shape);
  }
  while (box.slices.size() < shape.size()) add_axis(box, {}, shape);
  return box;
}

}  // namespace streak
