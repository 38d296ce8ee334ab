#include "formats/volume/header.hpp"

#include <cmath>
#include <numeric>

#include "spec/place.hpp"
#include "spec/segments.hpp"
#include "support/text.hpp"

namespace streak::formats {
namespace {

constexpr uint64_t most_header_bytes = 16 * MiB;
constexpr std::string_view segment_prefix = "Segment";

// An affine has x to the right and y to the front.
double flipped(double part, size_t row) { return (row < 2 ? -part : part) + 0.0; }

// Axes that a picture lacks have the length 1, and stand at right angles to it.
void complete_columns(Affine& affine, size_t axes) {
  if (axes == 1) affine[1][1] = -1;
  if (axes > 2) return;
  std::vector<double> normal(spatial_axes);
  for (size_t row = 0; row < spatial_axes; ++row) {
    const auto& next = affine[(row + 1) % spatial_axes];
    const auto& last = affine[(row + 2) % spatial_axes];
    normal[row] = next[0] * last[1] - last[0] * next[1];
  }
  const double length = normal[2] < 0 ? -norm(normal) : norm(normal);
  for (size_t row = 0; row < spatial_axes; ++row) affine[row][2] = length != 0 ? normal[row] / length : 0;
}

// The number and the rest of a name such as Segment3_Color.
std::optional<std::pair<uint64_t, std::string_view>> segment_key(std::string_view name) {
  const size_t end = name.find('_');
  if (!name.starts_with(segment_prefix) || end == std::string_view::npos) return std::nullopt;
  const auto number = text::whole_number(name.substr(0, end).substr(segment_prefix.size()));
  return number ? std::optional{std::pair{*number, name.substr(end + 1)}} : std::nullopt;
}

void add_texts(Keys& keys, const std::string& prefix, const Attributes& group) {
  for (const auto& [name, value] : group) {
    if (const auto* text = std::get_if<std::string>(&value)) keys.emplace_back(prefix + name, *text);
  }
}

}  // namespace

std::optional<std::string_view> HeaderLines::next() {
  if (in_->at_end()) return std::nullopt;
  for (line_.clear(); !line_.ends_with('\n') && !in_->at_end();) {
    const std::string_view held = text::as_text(in_->peek_some());
    line_ += text::as_text(in_->bytes(std::min(held.find('\n'), held.size() - 1) + 1, "the header"));
    if (in_->offset() > most_header_bytes)
      fail(ErrorCode::limit_exceeded, "its header passes {} bytes", most_header_bytes);
  }
  std::string_view line = line_;
  if (number_++ == 0 && line.starts_with(text::utf8_mark)) line.remove_prefix(text::utf8_mark.size());
  while (line.ends_with('\n') || line.ends_with('\r')) line.remove_suffix(1);
  return line;
}

void HeaderFields::add(const std::string& name, std::string_view value) {
  if (values_.try_emplace(name, value).first->second != value)
    fail(ErrorCode::corrupt, "its header gives {} twice, with different values", text::quoted(name));
}

const std::string* HeaderFields::find(const std::string& name) const {
  const auto found = values_.find(name);
  return found == values_.end() ? nullptr : &found->second;
}

const std::string& HeaderFields::required(const std::string& name) const {
  if (const std::string* value = find(name)) return *value;
  fail(ErrorCode::corrupt, "its header lacks the field '{}'", name);
}

std::optional<int64_t> HeaderFields::integer(const std::string& name, int64_t least) const {
  const std::string* value = find(name);
  if (value == nullptr) return std::nullopt;
  int64_t number = 0;
  const auto [end, error] = std::from_chars(value->data(), value->data() + value->size(), number);
  if (error != std::errc{} || *end != '\0' || number < least)
    refuse_value(name, fmt::format("a whole number from {} on", least));
  return number;
}

std::vector<double> HeaderFields::numbers(const std::string& name, size_t count) const {
  const std::string* value = find(name);
  if (value == nullptr) return {};
  const auto numbers = parse_numbers(text::words(*value));
  if (!numbers || numbers->size() != count) refuse_value(name, fmt::format("{} numbers", count));
  return *numbers;
}

Shape HeaderFields::shape(const std::string& axes_name, const std::string& lengths_name) const {
  const uint64_t axes = text::whole_number(required(axes_name)).value_or(0);
  if (axes == 0 || axes > max_axes) refuse_value(axes_name, fmt::format("a number from 1 to {}", max_axes));
  Shape shape;
  for (const std::string_view word : text::words(required(lengths_name)))
    shape.push_back(text::whole_number(word).value_or(0));
  if (shape.size() != axes || std::ranges::count(shape, 0) > 0)
    refuse_value(lengths_name, fmt::format("{} lengths from 1 on", axes));
  return shape;
}

void HeaderFields::refuse_value(const std::string& name, std::string_view wanted) const {
  fail(ErrorCode::corrupt, "its header's '{}' is {}, and not {}", name, text::quoted(required(name)), wanted);
}

std::optional<std::vector<double>> parse_numbers(std::span<const std::string_view> words) {
  std::vector<double> numbers;
  for (const std::string_view padded : words) {
    const std::string_view word = text::trimmed(padded, " \t+");
    const auto number = text::finite_number(word);
    if (!number && text::lower_case(word).find("nan") == std::string::npos) return std::nullopt;
    numbers.push_back(number.value_or(NAN));
  }
  return numbers;
}

double norm(const std::vector<double>& step) {
  return std::accumulate(step.begin(), step.end(), 0.0, [](double sum, double part) { return std::hypot(sum, part); });
}

void set_grid(Attributes& attributes, const Grid& grid) {
  Affine affine{};
  Attribute::Numbers spacing;
  for (size_t axis = 0; axis < grid.steps.size(); ++axis) {
    spacing.push_back(norm(grid.steps[axis]));
    if (!std::isfinite(spacing.back())) fail(ErrorCode::corrupt, "its header gives the axis {} no finite step", axis);
    for (size_t row = 0; row < grid.origin.size(); ++row) {
      const double part = grid.steps[axis][row];
      if (std::max(axis, row) < spatial_axes) {
        affine[row][axis] = flipped(part, row);
      } else if (axis == row ? part < 0 : part != 0) {
        fail(ErrorCode::unsupported, "its axes after the third are turned or reversed, which an affine cannot hold");
      }
    }
  }
  complete_columns(affine, grid.steps.size());
  for (size_t row = 0; row < std::min(grid.origin.size(), spatial_axes); ++row)
    affine[row].back() = std::isnan(grid.origin[row]) ? 0 : flipped(grid.origin[row], row);
  set_affine(attributes, affine);
  set_attribute(attributes, attribute::spacing, std::move(spacing));
  if (grid.origin.size() > spatial_axes && std::isnormal(grid.origin[spatial_axes]))
    set_attribute(attributes, attribute::time_offset, Attribute::Numbers{grid.origin[spatial_axes]});
}

Grid grid_of(const ArraySpec& spec, size_t axes, size_t space_axes) {
  const ItkPlace place = itk_place_of(spec);
  const Affine affine = place.affine_or_usual();
  Grid grid{{axes, std::vector<double>(space_axes)}, std::vector<double>(space_axes)};
  for (size_t row = 0; row < std::min(space_axes, spatial_axes); ++row) {
    for (size_t axis = 0; axis < std::min(axes, spatial_axes); ++axis)
      grid.steps[axis][row] = flipped(affine[row][axis], row);
    grid.origin[row] = flipped(affine[row].back(), row);
  }
  for (size_t axis = spatial_axes; axis < axes; ++axis) grid.steps[axis][axis] = place.spacing[axis];
  if (space_axes > spatial_axes) grid.origin[spatial_axes] = place.time_offset;
  return grid;
}

bool is_oblique(const ArraySpec& spec, size_t axes) {
  return axes < spatial_axes &&
         std::ranges::any_of(
             grid_of(spec, axes, spatial_axes).steps,
             [&](const auto& step) {
               return norm({step.begin() + static_cast<ptrdiff_t>(axes), step.end()}) > 1e-6 * norm(step);
             });
}

void set_keys(Attributes& attributes, Keys keys) {
  Attributes others;
  std::map<uint64_t, Attributes> numbered;
  for (auto& [name, value] : keys) {
    if (const auto key = segment_key(name)) {
      numbered[key->first].push_back({std::string{key->second}, std::move(value)});
    } else {
      others.push_back({std::move(name), std::move(value)});
    }
  }
  std::vector<Attributes> segments;
  segments.reserve(numbered.size());
  for (auto& [number, group] : numbered) segments.push_back(std::move(group));
  if (!segments.empty()) set_attribute(attributes, attribute::segments, std::move(segments));
  if (!others.empty()) set_attribute(attributes, attribute::keys, std::move(others));
}

Keys keys_of(const ArraySpec& spec) {
  Shape lengths = spec.shape;
  lengths.resize(spatial_axes, 1);
  Keys keys;
  size_t number = 0;
  for (const Attributes& group : attribute_or_empty<std::vector<Attributes>>(spec.attributes, attribute::segments)) {
    const std::string prefix = fmt::format("{}{}_", segment_prefix, number++);
    add_texts(keys, prefix, group);
    if (!has_attribute(group, segment::extent))
      keys.emplace_back(prefix + segment::extent,
                        fmt::format("0 {} 0 {} 0 {}", lengths[0] - 1, lengths[1] - 1, lengths[2] - 1));
  }
  add_texts(keys, "", attribute_or_empty<Attributes>(spec.attributes, attribute::keys));
  return keys;
}

}  // namespace streak::formats
