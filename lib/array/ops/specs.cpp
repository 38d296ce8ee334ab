#include "array/ops/specs.hpp"

#include "array/ops/executor.hpp"
#include "array/ops/words.hpp"
#include "array/runs_on_device.hpp"
#include "array/stored_array.hpp"
#include "spec/place.hpp"
#include "spec/scalar.hpp"
#include "spec/segments.hpp"
#include "spec/values.hpp"
#include "support/error.hpp"

namespace streak::array {
namespace {

constexpr ErrorCode invalid = ErrorCode::invalid_argument;

Dtype native(char kind, size_t size) { return Dtype{fmt::format("{}{}", kind, size)}; }

// The farthest that two affines put an item of this shape apart, and the least distance between the first's items.
std::pair<double, double> shift_and_spacing(const Affine& a, const Affine& b, Shape shape) {
  constexpr size_t axes = spatial_axes;
  shape.resize(axes, 1);
  double shift = 0;
  for (size_t corner = 0; corner < size_t{1} << axes; ++corner) {
    std::array<double, axes> apart{};
    for (size_t row = 0; row < axes; ++row) {
      apart[row] = a[row][axes] - b[row][axes];
      for (size_t axis = 0; axis < axes; ++axis)
        apart[row] += (a[row][axis] - b[row][axis]) * static_cast<double>((corner >> axis & 1) * shape[axis]);
    }
    shift = std::max(shift, std::hypot(apart[0], apart[1], apart[2]));
  }
  const auto spacing = [&](size_t axis) { return std::hypot(a[0][axis], a[1][axis], a[2][axis]); };
  return {shift, std::min({spacing(0), spacing(1), spacing(2)})};
}

// What a list of masks states of one, and a change of its items makes false.
void erase_measures(Attributes& mask) {
  for (Attribute& each : mask) {
    auto* group = std::get_if<Attributes>(&each.value);
    if (group == nullptr || (each.name != attribute::fields && each.name != attribute::members)) continue;
    for (const char* name : {"area", "bbox"}) erase_attribute(*group, name);
  }
}

// Bools are below integers, and those below floats.
int rank_of(char kind) { return kind == 'f' ? 2 : static_cast<int>(kind != 'b'); }

}  // namespace

void check_list_size(uint64_t count, size_t item_size, uint64_t max_bytes) {
  if (count > max_list_size)
    fail(ErrorCode::limit_exceeded, "the operation would list {} runs or rows; the limit is {}", count, max_list_size);
  if (count * item_size > max_bytes) {
    fail(ErrorCode::limit_exceeded, "the operation's runs would take {} bytes, and max_output is {}", count * item_size,
         max_bytes);
  }
}

void check_fits_word(Dtype dtype) {
  if (!fits_word(dtype))
    fail(invalid, "operations take bools, integers and floats of up to 64 bits, not the dtype {}", dtype.str());
}

ArraySpec operand_spec(const Array& array) {
  check_fits_word(array.dtype());
  return value_spec(StoredArray::of(array).full_spec());
}

ArraySpec operand_spec(const CudaArray& array) {
  check_fits_word(array.dtype());
  return RunsOnDevice::spec_of(array);
}

void check_aligned(const ArraySpec& a, const ArraySpec& b) {
  if (a.shape != b.shape) fail(invalid, "the shapes differ: {} and {}", shape_text(a.shape), shape_text(b.shape));
  const auto header = [](const ArraySpec& spec) -> const Attribute::Binary& {
    return attribute_or_empty<Attribute::Binary>(spec.attributes, attribute::nifti_header);
  };
  if (!header(a).empty() && header(a) == header(b)) return;
  const auto first = affine_of(a);
  const auto second = affine_of(b);
  if (!first || !second) return;
  // Tools round an affine to float32, or pass it through a quaternion.
  constexpr double most_items_apart = 0.01;
  const auto [shift, spacing] = shift_and_spacing(*first, *second, a.shape);
  if (shift <= most_items_apart * spacing) return;
  if (header(a).empty() != header(b).empty()) {  // ITK may have made the one from the other.
    const auto [itk_shift, itk_spacing] =
        shift_and_spacing(itk_place_of(a).affine_or_usual(), itk_place_of(b).affine_or_usual(), a.shape);
    if (itk_shift <= most_items_apart * itk_spacing) return;
  }
  fail(invalid, "the affines differ: they place an item up to {:.3g} apart; resample one onto the other", shift);
}

void check_one_channel(const ArraySpec& labels) {
  if (labels.channels > 1) fail(invalid, "it is a picture of {} channels, and not one of labels", labels.channels);
}

int checked_connectivity(Connectivity connectivity, const ArraySpec& spec) {
  const int axes = std::max(static_cast<int>(spec.shape.size()), 1);
  if (connectivity && (*connectivity < 1 || *connectivity > axes)) {
    fail(invalid, "the connectivity is from 1, by faces, to the number of axes, {}, by corners too; not {}", axes,
         *connectivity);
  }
  return connectivity.value_or(axes);
}

void refuse_label(uint64_t word) {
  fail(invalid, "labels are whole numbers, but the array holds {}", to_text(reinterpret<double>(word)));
}

void refuse_cast(uint64_t word, Dtype to) {
  fail(invalid, "the dtype {} cannot hold {}", to.str(), to_text(reinterpret<double>(word)));
}

ArraySpec with_same_values(ArraySpec spec) {
  erase_segment_extents(spec.attributes);
  erase_measures(spec.attributes);
  for (Attribute& each : spec.attributes) {
    if (auto* entries = std::get_if<std::vector<Attributes>>(&each.value))
      std::ranges::for_each(*entries, erase_measures);
  }
  return spec;
}

ArraySpec with_new_values(ArraySpec spec, Dtype dtype) {
  spec.dtype = dtype;
  spec.tolerance = 0;
  if (spec.channels > 1 && spec.value_size() > max_width) {  // No frame has runs of such a pixel.
    spec.channels = 1;
    spec.kind = ArraySpec{}.kind;
  }
  if (dtype.kind() == 'b') {
    erase_value_attributes(spec.attributes);
  } else {
    spec.kind = std::min(spec.kind, ArrayKind::pictures);
  }
  return with_same_values(std::move(spec));
}

ArraySpec with_unrelated_values(ArraySpec spec, Dtype dtype) {
  erase_value_attributes(spec.attributes);
  return with_new_values(std::move(spec), dtype);
}

ArraySpec with_place_of(ArraySpec spec, const ArraySpec& other) {
  if (std::ranges::none_of(spec.attributes, states_place))
    std::ranges::copy_if(other.attributes, std::back_inserter(spec.attributes), states_place);
  return spec;
}

ArraySpec resized_spec(ArraySpec spec, const Shape& shape) {
  const Shape old = std::exchange(spec.shape, shape);
  if (shape.size() != old.size() || (spec.item_count() > 0 && std::ranges::count(old, 0) > 0))
    fail(invalid, "an array of {} cannot be resized to {}", shape_text(old), shape_text(shape));
  std::vector<AxisMove> moves;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] > 0 && old[axis] > (uint64_t{1} << 61) / shape[axis])
      fail(ErrorCode::limit_exceeded, "an axis's old length times its new one may be up to 2^61");
    const double scale = shape[axis] == 0 ? 1 : static_cast<double>(old[axis]) / static_cast<double>(shape[axis]);
    moves.push_back({(scale - 1) / 2, scale});
  }
  if (spec.channels > 1) spec.channels = shape.back() == old.back() ? spec.channels : 1;
  Attributes extent;  // These place the whole array, which stays where it is.
  std::ranges::copy_if(spec.attributes, std::back_inserter(extent),
                       [](const Attribute& each) { return each.name == "translate" || each.name == "scale"; });
  move_place(spec, moves);
  std::ranges::move(extent, std::back_inserter(spec.attributes));
  return spec;
}

Dtype result_type(Dtype a, Dtype b) {
  if (rank_of(a.kind()) < rank_of(b.kind()) || (a.kind() == 'u' && b.kind() == 'i')) std::swap(a, b);
  // The wider kind needs twice the size to hold all values of the other.
  const size_t size = std::max(a.size(), a.kind() == b.kind() || b.kind() == 'b' ? b.size() : 2 * b.size());
  return size > sizeof(uint64_t) ? Dtype{"f8"} : native(a.kind(), size);
}

Dtype dtype_beside(Number number, Dtype other) {
  return rank_of(number.kind) <= rank_of(other.kind()) ? other : native(number.kind, sizeof(uint64_t));
}

Dtype dtype_to_compare(Number number, Dtype other) {
  if (other.kind() == 'f' && to_item(other, number.value)) return other;
  if (other.kind() == 'f' || number.kind == 'f') return Dtype{"f8"};
  return Dtype{number.value < 0 ? "i8" : "u8"};
}

Dtype result_type(Dtype a, Operator op, Dtype b) {
  if (op < Operator::bitwise_and) return Dtype{"b1"};
  const Dtype result = result_type(a, b);
  if (result.kind() == 'f')
    fail(invalid, "&, |, ^ and ~ take bools and integers that one dtype holds, not {} and {}", a.str(), b.str());
  return result;
}

}  // namespace streak::array
