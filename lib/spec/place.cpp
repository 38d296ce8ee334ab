#include "spec/place.hpp"

#include <cmath>
#include <map>

#include "spec/nifti.hpp"
#include "spec/segments.hpp"

namespace streak {
namespace {

using Numbers = Attribute::Numbers;

constexpr size_t columns = spatial_axes + 1;

double time_offset_of(const Attributes& attributes) {
  const auto& offset = attribute_or_empty<Numbers>(attributes, attribute::time_offset);
  return offset.empty() ? 0 : offset[0];
}

void move_affine(Attributes& attributes, const Nifti::Place& place) {
  auto affine = affine_attribute(attributes);
  if (!affine) return;
  for (auto& row : std::span{*affine}.first(spatial_axes)) {
    for (size_t axis = 0; axis < spatial_axes; ++axis) {
      row.back() += row[axis] * static_cast<double>(place[axis].first);
      row[axis] *= static_cast<double>(place[axis].step);
    }
  }
  set_affine(attributes, *affine);
  const auto& spacing = attribute_or_empty<Numbers>(attributes, attribute::spacing);
  if (spacing.size() <= spatial_axes || place.back().first == 0 || has_attribute(attributes, attribute::layers)) return;
  const double offset = time_offset_of(attributes) + spacing[spatial_axes] * static_cast<double>(place.back().first);
  set_attribute(attributes, attribute::time_offset, Numbers{offset});
}

void move_layers(Attributes& attributes, AxisMove move, uint64_t count) {
  renumber_segment_layers(attributes, [&](int64_t layer) -> std::optional<int64_t> {
    const long double index = (static_cast<long double>(layer) - move.first) / move.step;
    if (index < 0 || index >= static_cast<long double>(count) || index != std::floor(index)) return std::nullopt;
    return static_cast<int64_t>(index);
  });
}

// Those of an attribute that has an item for each axis.
template <class List>
void keep_items(Attributes& attributes, const char* name, const std::vector<bool>& are_dropped) {
  const auto* whole = find_attribute<List>(attributes, name);
  if (whole == nullptr) return;
  List kept;
  for (size_t axis = 0; axis < std::min(whole->size(), are_dropped.size()); ++axis) {
    if (!are_dropped[axis]) kept.push_back((*whole)[axis]);
  }
  set_attribute(attributes, name, std::move(kept));
}

// The columns of the dropped axes go to the end, where they stand for axes of length 1.
void drop_columns(Attributes& attributes, std::vector<bool> are_dropped) {
  const auto old = affine_attribute(attributes);
  are_dropped.resize(std::max(are_dropped.size(), spatial_axes), false);
  const auto later = are_dropped.begin() + spatial_axes;
  if (!old || std::count(are_dropped.begin(), later, true) == 0) return;
  erase_attribute(attributes, attribute::affine);
  if (std::count(later, are_dropped.end(), false) > 0) return;  // Such an axis would take a place in space.
  Affine affine = *old;
  size_t column = 0;
  for (const bool takes_dropped : {false, true}) {
    for (size_t axis = 0; axis < spatial_axes; ++axis) {
      if (are_dropped[axis] != takes_dropped) continue;
      for (size_t row = 0; row < spatial_axes; ++row) affine[row][column] = (*old)[row][axis];
      ++column;
    }
  }
  set_affine(attributes, affine);
}

}  // namespace

std::optional<Affine> affine_of(const ArraySpec& spec) {
  const auto nifti = nifti_of(spec.attributes);
  return nifti ? nifti->affine() : affine_attribute(spec.attributes);
}

std::vector<double> spacing_of(const ArraySpec& spec) {
  const auto nifti = nifti_of(spec.attributes);
  auto spacing = nifti ? nifti->spacing() : attribute_or_empty<Numbers>(spec.attributes, attribute::spacing);
  spacing.resize(spec.shape.size());
  std::ranges::replace(spacing, 0, 1);
  return spacing;
}

std::optional<Affine> affine_attribute(const Attributes& attributes) {
  const auto& rows = attribute_or_empty<Numbers>(attributes, attribute::affine);
  if (rows.size() != spatial_axes * columns) return std::nullopt;
  Affine affine{{{}, {}, {}, {0, 0, 0, 1}}};
  for (size_t at = 0; at < rows.size(); ++at) affine[at / columns][at % columns] = rows[at];
  return affine;
}

void set_affine(Attributes& attributes, const Affine& affine) {
  Numbers rows(spatial_axes * columns);
  for (size_t at = 0; at < rows.size(); ++at) rows[at] = affine[at / columns][at % columns] + 0.0;  // No -0.
  set_attribute(attributes, attribute::affine, std::move(rows));
}

double millimetres_in(std::string_view unit) {
  static const std::map<std::string_view, double> sizes{{"pm", 1e-9}, {"\u00C5", 1e-7}, {"nm", 1e-6}, {"um", 1e-3},
                                                        {"mm", 1},    {"cm", 10},       {"m", 1e3}};
  return sizes.contains(unit) ? sizes.at(unit) : 0;
}

std::optional<Bands> bands_of(const Attributes& attributes) {
  const auto& numbers = attribute_or_empty<Numbers>(attributes, attribute::bands);
  if (numbers.size() != 3 || !std::isless(std::abs(numbers[0]), max_axes + 1)) return std::nullopt;
  return Bands{static_cast<size_t>(std::abs(numbers[0])), numbers[1], numbers[2]};
}

void set_bands(Attributes& attributes, Bands bands) {
  set_attribute(attributes, attribute::bands, Numbers{static_cast<double>(bands.axis), bands.first, bands.step});
}

Affine ItkPlace::affine_or_usual() const {
  const auto step = [&](size_t axis) { return axis < spacing.size() ? spacing[axis] : 1; };
  return affine.value_or(Affine{{{-step(0), 0, 0, 0}, {0, -step(1), 0, 0}, {0, 0, step(2), 0}, {0, 0, 0, 1}}});
}

ItkPlace itk_place_of(const ArraySpec& spec) {
  const auto nifti = nifti_of(spec.attributes);
  if (!nifti) {
    ItkPlace place{affine_attribute(spec.attributes), spacing_of(spec), time_offset_of(spec.attributes)};
    const double scale = millimetres_in(attribute_or_empty<std::string>(spec.attributes, attribute::unit));
    for (double& step : place.spacing) step *= scale > 0 && !place.affine ? scale : 1;
    return place;
  }
  ItkPlace place = nifti->itk_place();
  place.spacing.resize(spec.shape.size(), 1);
  return place;
}

void move_place(ArraySpec& spec, std::span<const AxisMove> moves) {
  Attributes& attributes = spec.attributes;
  keep_portable_attributes(attributes);
  Nifti::Place place;
  std::copy_n(moves.begin(), std::min(moves.size(), place.size()), place.begin());
  if (const auto old = nifti_of(attributes)) {
    const auto& original = attribute_or_empty<Attribute::Binary>(attributes, attribute::nifti_header);
    set_attribute(attributes, attribute::nifti_header, old->cropped(spec.shape, place).bytes(original));
  }
  move_affine(attributes, place);
  if (auto spacing = attribute_or_empty<Numbers>(attributes, attribute::spacing); !spacing.empty()) {
    for (size_t axis = 0; axis < std::min(spacing.size(), moves.size()); ++axis)
      spacing[axis] *= static_cast<double>(std::abs(moves[axis].step));
    set_attribute(attributes, attribute::spacing, std::move(spacing));
  }
  if (std::ranges::any_of(moves, [](AxisMove move) { return std::abs(move.step) != 1; }))
    erase_attribute(attributes, attribute::resolution);
  if (const auto bands = bands_of(attributes); bands && bands->axis < moves.size()) {
    const AxisMove move = moves[bands->axis];
    set_bands(attributes, {bands->axis, bands->first + bands->step * static_cast<double>(move.first),
                           bands->step * static_cast<double>(move.step)});
  }
  erase_segment_extents(attributes);
  if (has_attribute(attributes, attribute::layers) && !moves.empty())
    move_layers(attributes, moves.back(), spec.shape.size() == moves.size() ? spec.shape.back() : 1);
}

void drop_axes(Attributes& attributes, const std::vector<bool>& are_dropped) {
  if (std::count(are_dropped.begin(), are_dropped.end(), true) == 0) return;
  keep_items<Numbers>(attributes, attribute::spacing, are_dropped);
  keep_items<std::string>(attributes, attribute::axes, are_dropped);
  drop_columns(attributes, are_dropped);
  if (auto bands = bands_of(attributes); bands && bands->axis < are_dropped.size()) {
    const auto place = are_dropped.begin() + static_cast<ptrdiff_t>(bands->axis);
    bands->axis = *place ? max_axes : static_cast<size_t>(std::count(are_dropped.begin(), place, false));
    set_bands(attributes, *bands);
  }
  if (are_dropped.back()) erase_attribute(attributes, attribute::layers);
  erase_attribute(attributes, attribute::time_offset);
}

}  // namespace streak
