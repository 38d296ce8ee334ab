#include "array/box.hpp"

#include "array/box_reader.hpp"
#include "spec/values.hpp"
#include "support/error.hpp"

namespace streak::array {
namespace {

bool lies_inside(const Slice& slice, uint64_t length) {
  if (slice.count == 0) return true;
  if (slice.start >= length) return false;
  const uint64_t room = slice.step < 0 ? slice.start : length - 1 - slice.start;
  const auto step = static_cast<uint64_t>(slice.step);
  return slice.count - 1 <= room / (slice.step < 0 ? -step : step);
}

void check_output_size(const ArraySpec& spec, const Shape& shape, size_t out_size) {
  const Dtype dtype = value_dtype(spec);
  const uint64_t size = shape_bytes(shape, dtype.size());
  if (size == out_size) return;
  fail(size > out_size ? ErrorCode::buffer_too_small : ErrorCode::invalid_argument,
       "the output has {} bytes, but the shape {} of {} takes {}", out_size, shape_text(shape), dtype.str(), size);
}

}  // namespace

std::vector<Slice> whole_box(const Shape& shape, std::vector<Slice> box) {
  while (box.size() < shape.size()) box.push_back({.count = shape[box.size()]});
  return box;
}

std::vector<Slice> whole_box(const ArraySpec& spec, const std::vector<Slice>& box, size_t out_size) {
  const Shape& shape = spec.shape;
  if (box.size() > shape.size()) {
    fail(ErrorCode::invalid_argument, "the box has {} axes, but the shape is {}", box.size(), shape_text(shape));
  }
  std::vector<Slice> whole = whole_box(shape, box);
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    const auto [start, count, step] = whole[axis];
    if (step == 0) fail(ErrorCode::invalid_argument, "the box has a step of 0");
    if (lies_inside(whole[axis], shape[axis])) continue;
    fail(ErrorCode::invalid_argument,
         "the box lies outside the shape {}: on axis {} it takes {} from {} in steps of {}", shape_text(shape), axis,
         count, start, step);
  }
  check_output_size(spec, shape_of(whole), out_size);
  return whole;
}

size_t count_crops(const ArraySpec& spec, std::span<const int64_t> corners, const Shape& shape, size_t out_size) {
  const size_t axes = spec.shape.size();
  if (axes == 0 || shape.size() != axes || corners.size() % axes != 0) {
    fail(ErrorCode::invalid_argument, "crops of {} at {} indices do not suit the shape {}", shape_text(shape),
         corners.size(), shape_text(spec.shape));
  }
  Shape all = shape;
  all.insert(all.begin(), corners.size() / axes);
  check_output_size(spec, all, out_size);
  return all.front();
}

Shape shape_of(const std::vector<Slice>& box) {
  Shape shape(box.size());
  std::ranges::transform(box, shape.begin(), &Slice::count);
  return shape;
}

void read_box(const StoredArray& array, const std::vector<Slice>& box, std::span<std::byte> out, Order order) {
  const std::vector<Slice> whole = whole_box(array.spec, box, out.size());
  BoxReader{array}.read(whole, out.data(), strides_of(shape_of(whole), order));
}

}  // namespace streak::array
