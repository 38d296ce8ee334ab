#include "array/box.hpp"

#include "array/box_reader.hpp"
#include "spec/values.hpp"
#include "support/error.hpp"
#include "support/processors.hpp"
#include "support/thread_pool.hpp"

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

// Threads share a box in parts that span about so much of the array.
constexpr uint64_t part_bytes = 2 * default_frame_size;

// Where a box lies in the plain bytes.
struct Footprint {
  Footprint(const ArraySpec& spec, const std::vector<Slice>& box) : middle{spec.header_size} {
    const std::vector<int64_t> strides = strides_of(spec.shape, spec.order);
    for (const size_t axis : spec.axes_by_speed()) {
      const auto [start, count, step] = box[axis];
      const uint64_t stride = static_cast<uint64_t>(strides[axis]) * spec.dtype.size();
      middle += (start + count / 2 * static_cast<uint64_t>(step)) * stride;
      if (count == 1) continue;
      inner_span += (box[slowest].count - 1) * pitch;
      slowest = axis;
      pitch = static_cast<uint64_t>(std::abs(step)) * stride;
    }
  }

  uint64_t middle;
  size_t slowest = 0;       // Of the axes on which it has several indices.
  uint64_t pitch = 0;       // From one of those to the next.
  uint64_t inner_span = 0;  // Of one of those.
};

// For a box in the stored order, which is not empty. Its slowest axis is split among the threads, if that pays.
// NOLINTNEXTLINE(misc-no-recursion): by axes.
void read_on_threads(const StoredArray& array, const std::vector<Slice>& box, std::span<std::byte> out,
                     const std::vector<int64_t>& out_strides) {
  const Footprint footprint{array.spec, box};
  const Slice whole = box[footprint.slowest];
  const uint64_t part_length = divide_up(part_bytes, std::max<uint64_t>(footprint.pitch, 1));
  const uint64_t parts = divide_up(whole.count, part_length);
  // The pipeline's own threads decode long rows. A small box comes from the cache before a thread has started.
  if (parts == 1 || row_bytes(array.spec, box) >= default_frame_size ||
      (out.size() < part_bytes && array.input->is_cached(footprint.middle))) {
    BoxReader{array}.read(box, out.data(), out_strides);
    return;
  }
  const uint64_t out_pitch = out.size() / whole.count;
  const auto part = [&](uint64_t number) {
    std::vector<Slice> own = box;
    own[footprint.slowest].start += number * part_length * static_cast<uint64_t>(whole.step);
    own[footprint.slowest].count = std::min(part_length, whole.count - number * part_length);
    return own;
  };
  // A helper cannot be interrupted, so it gets no long part.
  if (footprint.inner_span > 16 * part_bytes) {
    for (uint64_t index = 0; index < whole.count; ++index)
      read_on_threads(array, part(index), out.subspan(index * out_pitch, out_pitch), out_strides);
    return;
  }
  const size_t threads = std::min({parts, resolve_threads(array.options().threads), max_threads});
  ThreadPool{}.for_each(parts, threads, [&](size_t number, size_t thread) {
    BoxReader{array, thread != 0}.read(part(number), &out[number * part_length * out_pitch], out_strides);
  });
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

uint64_t row_bytes(const ArraySpec& whole, const std::vector<Slice>& box) {
  uint64_t size = whole.dtype.size();
  for (const size_t axis : whole.axes_by_speed()) {
    if (box[axis].step != 1 && box[axis].count > 1) break;
    size *= box[axis].count;
    if (box[axis].count < whole.shape[axis]) break;
  }
  return size;
}

void read_box(const StoredArray& array, const std::vector<Slice>& box, std::span<std::byte> out, Order order) {
  const std::vector<Slice> whole = whole_box(array.spec, box, out.size());
  const std::vector<int64_t> strides = strides_of(shape_of(whole), order);
  const bool may_share = array.input && array.options().threads != 1 && array.spec.items_size() > part_bytes;
  if (may_share && order == array.spec.order && !out.empty()) {
    read_on_threads(array, whole, out, strides);
  } else {
    BoxReader{array}.read(whole, out.data(), strides);
  }
}

}  // namespace streak::array
