#include "formats/slabs.hpp"

#include "array/strided_copy.hpp"
#include "support/buffer.hpp"

namespace streak::formats {
namespace {

class SlabReader {
 public:
  using ReadBox = std::function<void(const std::vector<Slice>& box, std::span<std::byte> slab)>;

  SlabReader(Order order, uint64_t most_bytes, ReadBox read_box)
      : order_{order}, most_bytes_{most_bytes}, read_box_{std::move(read_box)} {}

  void read(std::vector<Slice> box, const Shape& shape, size_t item_size, const VisitSlab& visit) {
    box_ = std::move(box);
    while (box_.size() < shape.size()) box_.push_back({.count = shape[box_.size()]});
    uint64_t size = item_size;
    for (const Slice& slice : box_) size *= slice.count;
    if (size > 0) read_part(0, size, visit);
  }

 private:
  // The sides before `slower` take one index each, and the rest so many bytes.
  void read_part(size_t slower, uint64_t size, const VisitSlab& visit) {  // NOLINT(misc-no-recursion): by sides.
    if (size <= most_bytes_) {
      const auto slab = buffer_.reserve_whole(size);
      read_box_(box_, slab);
      visit(slab);
      return;
    }
    Slice& slice = box_[order_ == Order::c ? slower : box_.size() - 1 - slower];
    const Slice whole = slice;
    const uint64_t each = size / whole.count;
    for (uint64_t done = 0; done < whole.count; done += slice.count) {
      slice.start = whole.start + done * static_cast<uint64_t>(whole.step);
      slice.count = std::clamp<uint64_t>(most_bytes_ / each, 1, whole.count - done);
      read_part(slower + 1, each * slice.count, visit);
    }
    slice = whole;
  }

  Order order_;
  uint64_t most_bytes_;
  ReadBox read_box_;
  std::vector<Slice> box_;
  Buffer buffer_;
};

}  // namespace

void read_in_slabs(const Array& array, std::vector<Slice> box, Order order, const VisitSlab& visit) {
  const auto read_box = [&](const std::vector<Slice>& part, std::span<std::byte> slab) {
    array.read(part, slab, order);
  };
  // Across the stored order, each slab passes over all of the runs.
  SlabReader{order, order == array.order() ? 32 * MiB : 64 * MiB, read_box}.read(std::move(box), array.shape(),
                                                                                 array.dtype().size(), visit);
}

void read_in_slabs(ByteView items, const ArraySpec& header, Order order, const VisitSlab& visit) {
  const size_t item_size = header.dtype.size();
  const auto read_box = [&](const std::vector<Slice>& part, std::span<std::byte> slab) {
    std::vector<array::Side> sides(part.size());
    uint64_t start = 0;
    for (uint64_t step = item_size; const size_t axis : header.axes_by_speed()) {
      sides[axis] = {.count = part[axis].count, .from_step = static_cast<int64_t>(step)};
      start += part[axis].start * step;
      step *= header.shape[axis];
    }
    if (order == Order::c) std::ranges::reverse(sides);
    for (uint64_t step = item_size; array::Side& side : sides)
      side.to_step = static_cast<int64_t>(std::exchange(step, step * side.count));
    std::erase_if(sides, [](const array::Side& side) { return side.count == 1; });
    array::strided_copy(&items[start], slab.data(), item_size, std::move(sides));
  };
  SlabReader{order, 2 * MiB, read_box}.read({}, header.shape, item_size, visit);
}

}  // namespace streak::formats
