#include "spec/array_spec.hpp"

#include <fmt/ranges.h>

#include <bit>
#include <numeric>
#include <utility>

#include "spec/nifti.hpp"
#include "spec/npy.hpp"
#include "support/error.hpp"
#include "support/limits.hpp"
#include "support/text.hpp"

namespace streak {

uint64_t ArraySpec::items_size() const { return shape_bytes(shape, dtype.size()); }

void ArraySpec::add_channels(size_t count) {
  if (count == 1) return;
  if (channels == 1) shape.push_back(1);
  shape.back() = channels *= count;
}

void ArraySpec::check_limits() const {
  if (shape.size() > max_axes) {
    fail(ErrorCode::limit_exceeded, "the array has {} axes, and the limit is {}", shape.size(), max_axes);
  }
  if (header_size > max_plain_bytes - items_size()) fail(ErrorCode::limit_exceeded, "{}", too_many_plain_bytes);
}

bool ArraySpec::suits_file(uint64_t file_size) const {
  return header == HeaderKind::nifti ? file_size >= header_size + items_size()
                                     : file_size == header_size + items_size();
}

void ArraySpec::check_file_size(uint64_t file_size) const {
  if (suits_file(file_size)) return;
  if (file_size < header_size)
    fail(ErrorCode::corrupt, "its header takes {} bytes, but there are only {}", header_size, file_size);
  const uint64_t held = file_size - header_size;
  fail(header ? ErrorCode::corrupt : ErrorCode::invalid_argument,
       "it holds {} bytes{}, but the shape {} of {} takes {}", held, header_size > 0 ? " after its header" : "",
       shape_text(shape), dtype.str(), items_size());
}

std::vector<size_t> ArraySpec::axes_by_speed() const {
  std::vector<size_t> axes(shape.size());
  std::iota(axes.begin(), axes.end(), 0);
  if (order == Order::c) std::ranges::reverse(axes);
  return axes;
}

ArraySpec spec_of_width(size_t width, Shape shape) {
  const bool is_integer = std::has_single_bit(width) && width <= sizeof(uint64_t);
  ArraySpec spec{is_integer && width > 1 ? Dtype{fmt::format("u{}", width)} : Dtype{}, std::move(shape)};
  spec.add_channels(is_integer ? 1 : width);
  return spec;
}

std::string shape_text(const Shape& shape) { return shape.empty() ? "()" : fmt::to_string(fmt::join(shape, "x")); }

std::optional<Shape> parse_shape(std::string_view text) {
  Shape shape;
  if (text == "()") return shape;
  for (const std::string_view part : text::split(text, 'x')) {
    const auto length = text::whole_number(part);
    if (!length) return std::nullopt;
    shape.push_back(*length);
  }
  return shape;
}

Shape squeezed(Shape shape, size_t axes) {
  for (auto one = shape.begin(); shape.size() > axes && (one = std::find(one, shape.end(), 1)) != shape.end();)
    one = shape.erase(one);
  return shape;
}

std::vector<int64_t> strides_of(const Shape& shape, Order order) {
  std::vector<int64_t> strides(shape.size());
  int64_t stride = 1;
  for (size_t step = 0; step < shape.size(); ++step) {
    const size_t axis = order == Order::fortran ? step : shape.size() - 1 - step;
    strides[axis] = std::exchange(stride, stride * static_cast<int64_t>(shape[axis]));
  }
  return strides;
}

// As in NumPy, the other axes must fit even if one is 0. So no stride can overflow.
uint64_t shape_bytes(const Shape& shape, size_t item_size) {
  uint64_t size = item_size;
  for (const uint64_t length : shape) {
    if (length > 0 && size > max_plain_bytes / length) {
      fail(ErrorCode::limit_exceeded, "the shape {} passes 2^63 bytes", shape_text(shape));
    }
    size *= std::max<uint64_t>(length, 1);
  }
  return std::ranges::count(shape, 0) > 0 ? 0 : size;
}

bool may_have_header(ByteView start) {
  return text::as_text(start).starts_with(npy_magic.substr(0, magic_bytes)) || Nifti::fixed_size(start) > 0;
}

std::optional<ArraySpec> parse_header(const ReadStart& read_start) {
  const ByteView start = read_start(npy_magic.size());
  std::optional<ArraySpec> header;
  if (text::as_text(start) == npy_magic) {
    header = parse_npy_header(read_start);
  } else if (const size_t size = Nifti::fixed_size(start); size > 0) {
    if (const auto nifti = Nifti::parse(read_start(size))) header = nifti->header();
  }
  if (header) header->check_limits();
  return header;
}

std::optional<ArraySpec> parse_header(ByteView start) {
  return parse_header([&](size_t size) { return start.first(std::min(size, start.size())); });
}

std::optional<ArraySpec> try_parse_header(ByteView start) try { return parse_header(start); } catch (const Error&) {
  return std::nullopt;
}

}  // namespace streak
