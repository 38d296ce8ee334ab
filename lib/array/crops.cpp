#include "array/crops.hpp"

#include <queue>

#include "array/box.hpp"
#include "array/box_reader.hpp"
#include "spec/scalar.hpp"
#include "spec/values.hpp"

namespace streak::array {
namespace {

// Cuts crops into parts that each lie within a short stretch of the array. Read in the order of their offsets, the
// parts of all crops then need only a few frames at a time.
class CropParts {
 public:
  // The spec and the corners must outlive it.
  CropParts(const ArraySpec& spec, std::span<const int64_t> corners, Shape shape)
      : spec_{&spec},
        corners_{corners},
        shape_{std::move(shape)},
        axes_{spec.axes_by_speed()},
        strides_{strides_of(spec.shape, spec.order)},
        box_(shape_.size()) {
    // In Fortran order the slowest axis is the crops' fastest, and their rows should be long.
    const uint64_t stretch = (spec.order == Order::fortran ? 16 : 1) * default_frame_size;
    for (const int64_t stride : strides_) {
      const uint64_t bytes = std::max<uint64_t>(static_cast<uint64_t>(stride) * spec.dtype.size(), 1);
      part_shape_.push_back(std::max<uint64_t>(stretch / bytes, 1));
    }
  }

  // What a crop has of the array along an axis.
  Slice inside(size_t crop, size_t axis) const {
    const int64_t corner = corners_[crop * shape_.size() + axis];
    const uint64_t before = corner < 0 ? std::min(-static_cast<uint64_t>(corner), shape_[axis]) : 0;
    const uint64_t start = corner < 0 ? 0 : std::min(static_cast<uint64_t>(corner), spec_->shape[axis]);
    return {start, std::min(shape_[axis] - before, spec_->shape[axis] - start)};
  }

  bool is_padded(size_t crop) const {
    return std::ranges::any_of(axes_, [&](size_t axis) { return inside(crop, axis).count < shape_[axis]; });
  }

  // Moves to a crop's part of this number. False if it has fewer.
  bool select(size_t crop, uint64_t number) {
    crop_ = crop;
    for (const size_t axis : axes_) {
      const Slice whole = inside(crop, axis);
      if (whole.count == 0) return false;
      const uint64_t parts = divide_up(whole.count, part_shape_[axis]);
      const uint64_t first = std::exchange(number, number / parts) % parts * part_shape_[axis];
      box_[axis] = {whole.start + first, std::min(part_shape_[axis], whole.count - first)};
    }
    return number == 0;
  }

  // Of that part: its box, and its first item's offset in the plain bytes and number in the crop.
  const std::vector<Slice>& box() const { return box_; }
  uint64_t offset() const {
    uint64_t item = 0;
    for (const size_t axis : axes_) item += box_[axis].start * static_cast<uint64_t>(strides_[axis]);
    return spec_->header_size + item * spec_->dtype.size();
  }
  uint64_t place(const std::vector<int64_t>& crop_strides) const {
    uint64_t item = 0;
    for (const size_t axis : axes_) {
      const auto corner = static_cast<uint64_t>(corners_[crop_ * shape_.size() + axis]);
      item += (box_[axis].start - corner) * static_cast<uint64_t>(crop_strides[axis]);
    }
    return item;
  }

 private:
  const ArraySpec* spec_;
  std::span<const int64_t> corners_;
  Shape shape_;
  std::vector<size_t> axes_;
  std::vector<int64_t> strides_;
  Shape part_shape_;
  size_t crop_ = 0;
  std::vector<Slice> box_;
};

void read_in_stored_order(const StoredArray& array, CropParts& parts, size_t count, const Shape& shape,
                          std::span<std::byte> out) {
  using Part = std::tuple<uint64_t, size_t, uint64_t>;  // Its offset, its crop, and its number in that.
  std::priority_queue<Part, std::vector<Part>, std::greater<>> next_parts;
  const auto add = [&](size_t crop, uint64_t number) {
    if (parts.select(crop, number)) next_parts.emplace(parts.offset(), crop, number);
  };
  for (size_t crop = 0; crop < count; ++crop) add(crop, 0);

  const std::vector<int64_t> strides = strides_of(shape, Order::c);
  const size_t width = value_dtype(array.spec).size();
  for (BoxReader reader{array}; !next_parts.empty();) {
    const auto [offset, crop, number] = next_parts.top();
    next_parts.pop();
    parts.select(crop, number);
    reader.hold_frames_from(offset);
    reader.read(parts.box(), &out[out.size() / count * crop + parts.place(strides) * width], strides);
    add(crop, number + 1);
  }
}

}  // namespace

void read_crops(const StoredArray& array, std::span<const int64_t> corners, const Shape& shape,
                std::span<std::byte> out, Scalar fill) {
  const size_t count = count_crops(array.spec, corners, shape, out.size());
  const Dtype dtype = value_dtype(array.spec);
  const ItemBuffer outside = to_item_or_throw(dtype, fill);
  if (out.empty()) return;

  const size_t size = out.size() / count;
  CropParts parts{array.spec, corners, shape};
  for (size_t crop = 0; crop < count; ++crop) {
    if (parts.is_padded(crop)) repeat_into(out.subspan(crop * size, size), ByteView{outside}.first(dtype.size()));
  }
  read_in_stored_order(array, parts, count, shape, out);
}

}  // namespace streak::array
