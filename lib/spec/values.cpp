#include "spec/values.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "spec/scalar.hpp"

namespace streak {
namespace {

// A NIfTI-1 header holds its slope and intercept as float32.
constexpr double header_precision = 2 * double{std::numeric_limits<float>::epsilon()};

template <class Part>
Part load(const std::byte* from, bool is_big_endian) {
  std::array<std::byte, sizeof(Part)> bytes;
  std::memcpy(bytes.data(), from, sizeof(Part));
  if (is_big_endian) std::ranges::reverse(bytes);
  return std::bit_cast<Part>(bytes);
}

// A complex item has two parts, and only the first takes the intercept.
template <class Part>
void scale_parts(Dtype dtype, Scaling scaling, ByteView items, std::byte* to) {
  using Value = std::conditional_t<(sizeof(Part) > sizeof(double)), long double, double>;
  const size_t imaginary = dtype.kind() == 'c' ? 1 : 0;
  const bool is_big_endian = dtype.is_big_endian();
  for (size_t index = 0; index < items.size() / sizeof(Part); ++index) {
    Value value = static_cast<Value>(load<Part>(&items[index * sizeof(Part)], is_big_endian)) * scaling.slope;
    if (scaling.intercept != 0 && (index & imaginary) == 0) value += scaling.intercept;
    if constexpr (std::is_same_v<Value, double>) {
      std::memcpy(to + index * sizeof value, &value, sizeof value);
    } else {
      std::copy_n(to_item_or_throw(Dtype{"f16"}, value).begin(), sizeof value, to + index * sizeof value);
    }
  }
}

// With the one of the types that has the size of an item's part.
template <class... Parts>
void scale_as(Dtype dtype, Scaling scaling, ByteView items, std::byte* to) {
  const size_t size = dtype.kind() == 'c' ? dtype.size() / 2 : dtype.size();
  ((sizeof(Parts) == size ? scale_parts<Parts>(dtype, scaling, items, to) : void()), ...);
}

}  // namespace

ArraySpec scaled(ArraySpec stored, Scaling scaling) {
  const bool has_steps = stored.dtype.kind() == 'i' || stored.dtype.kind() == 'u';
  stored.scaling = scaling;
  stored.tolerance =
      (has_steps ? std::abs(scaling.slope) / 2 : 0) + header_precision * (1 + std::abs(scaling.intercept));
  return stored;
}

Dtype value_dtype(const ArraySpec& stored) {
  if (!stored.scaling) return stored.dtype;
  if (stored.dtype.kind() == 'c') return Dtype{stored.dtype.size() > 16 ? "c32" : "c16"};
  return Dtype{stored.dtype.size() > 8 ? "f16" : "f8"};
}

ArraySpec value_spec(const ArraySpec& stored) {
  ArraySpec values = stored;
  values.dtype = value_dtype(stored);
  values.scaling.reset();
  values.header.reset();
  values.header_size = 0;
  return values;
}

void to_values(const ArraySpec& stored, ByteView items, std::span<std::byte> values) {
  const Dtype dtype = stored.dtype;
  if (!stored.scaling) {
    copy_into(values, items);
  } else if (dtype.kind() == 'u') {
    scale_as<uint8_t, uint16_t, uint32_t, uint64_t>(dtype, *stored.scaling, items, values.data());
  } else if (dtype.kind() == 'i') {
    scale_as<int8_t, int16_t, int32_t, int64_t>(dtype, *stored.scaling, items, values.data());
  } else {
    scale_as<float, double, long double>(dtype, *stored.scaling, items, values.data());
  }
}

Scalar value_of(const ArraySpec& stored, const std::byte* item) {
  if (!stored.scaling) return to_scalar(stored.dtype, item);
  ItemBuffer value{};
  to_values(stored, {item, stored.dtype.size()}, value);
  return to_scalar(value_dtype(stored), value.data());
}

Scalar to_label(Scalar value, double tolerance) {
  if (tolerance == 0 || value.imag != 0) return value;
  const long double whole = std::round(value.real) + 0.0L;  // The sum is never -0.
  const long double error = std::abs(value.real - whole);
  // Half-way between two, it is neither.
  return error < 0.5L && error <= tolerance + header_precision * std::abs(whole) ? whole : value;
}

bool is_named_by(const ArraySpec& header, Scalar value, Scalar label) {
  return are_equal(value, label) || to_label(value, header.tolerance) == label;
}

}  // namespace streak
