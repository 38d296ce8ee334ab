#include "formats/array_info.hpp"

#include "spec/npy.hpp"
#include "support/error.hpp"

namespace streak::formats {

ArraySpec ArrayInfo::header() const {
  if (dtype) return {.dtype = *dtype, .shape = shape, .order = order(), .tolerance = tolerance};
  if (std::has_single_bit(sample_bytes) && sample_bytes <= 8)
    return {Dtype{fmt::format("u{}", sample_bytes)}, shape, order()};
  Shape with_bytes = shape;
  with_bytes.push_back(sample_bytes);
  return {Dtype{"u1"}, with_bytes, order()};
}

ArrayInfo::Look look_of_channels(uint64_t channels) {
  if (channels == 3) return ArrayInfo::Look::rgb;
  return channels == 2 || channels == 4 ? ArrayInfo::Look::with_alpha : ArrayInfo::Look::other_colour;
}

ArrayInfo info_of(const ArraySpec& header) {
  const Shape& shape = header.shape;
  const ArrayInfo::Look picture = shape.size() > 2 && shape.back() == 3 ? ArrayInfo::Look::rgb : ArrayInfo::Look::grey;
  return {.shape = shape,
          .look = shape.size() > 1 ? picture : ArrayInfo::Look::unknown,
          .sample_bytes = header.dtype.size(),
          .dtype = header.dtype,
          .is_column_major = header.order == Order::fortran,
          .tolerance = header.tolerance};
}

ArrayInfo stacked(std::span<const ArrayInfo> arrays) {
  ArrayInfo stack = arrays.front();
  for (const ArrayInfo& array : arrays) {
    if (array.shape == stack.shape) continue;
    fail(ErrorCode::invalid_argument, "masks of {} and of {} cannot share one array", shape_text(stack.shape),
         shape_text(array.shape));
  }
  if (arrays.size() > 1) stack.shape.insert(stack.shape.begin(), arrays.size());
  return stack;
}

Shape without_spare_sides(Shape shape, size_t sides) {
  for (size_t axis = 0; axis < shape.size() && shape.size() > sides;) {
    if (shape[axis] == 1) {
      shape.erase(shape.begin() + static_cast<ptrdiff_t>(axis));
    } else {
      ++axis;
    }
  }
  return shape;
}

std::vector<std::byte> npy_header(const ArrayInfo& array) {
  const ArraySpec header = array.header();
  return make_npy_header(header.dtype, header.shape, header.order);
}

}  // namespace streak::formats
