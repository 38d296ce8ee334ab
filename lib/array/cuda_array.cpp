#include "array/box.hpp"
#include "array/item_runs.hpp"
#include "engine/device_memory.hpp"
#include "engine/device_runs.hpp"
#include "support/error.hpp"

namespace streak {
namespace {

engine::ArrayRuns all_runs(const array::StoredArray& array) {
  engine::ArrayRuns all{.width = value_dtype(array.header).size()};
  array::visit_all_runs(array, [&](const array::ItemRuns& runs) {
    const size_t size = runs.list.count() * all.width;
    all.values.resize(all.values.size() + size);
    to_values(array.header, runs.list.values, std::span{all.values}.last(size));
    for (uint64_t run = 0, end = runs.first; run < runs.list.count(); ++run)
      all.ends.push_back(end += runs.length(run));
  });
  return all;
}

// Without their corners, fill and output. An array without sides is read as one of a single item.
engine::Boxes boxes_of(const ArraySpec& header, const std::vector<Slice>& box, Order order) {
  if (box.empty()) return {.sides = {{1, 1, 1, 1, 1}}};
  const auto strides = array::strides_of(header.shape, header.order);
  const auto out_strides = array::strides_of(array::shape_of(box), order);
  engine::Boxes boxes{.fastest = header.axes_by_speed().front()};
  for (size_t axis = 0; axis < box.size(); ++axis) {
    boxes.sides.push_back({header.shape[axis], strides[axis], box[axis].count, box[axis].step, out_strides[axis]});
    // Such as a last side of one channel.
    if (strides[axis] == 1 && header.shape[axis] > 1) boxes.fastest = axis;
  }
  return boxes;
}

}  // namespace

struct CudaArray::State : std::enable_shared_from_this<State> {
  explicit State(const Array& on_host) : array{on_host} {}

  void read(engine::Boxes& boxes, Dtype dtype, void* out, size_t size, CUstream_st* stream) const {
    const engine::DeviceRuns& usable = engine::unless_forked(runs);
    boxes.out = {static_cast<std::byte*>(out), size};
    engine::check_launch(device, boxes.out, stream);
    if (size == 0) return;
    if (const size_t unit = std::min(dtype.size(), sizeof(uint64_t)); reinterpret_cast<uintptr_t>(out) % unit != 0) {
      fail(ErrorCode::invalid_argument, "the output is not aligned to {} bytes", unit);
    }
    engine::keep_for_graph(shared_from_this(), stream);
    usable.read(boxes, stream);
  }

  Array array;
  int device = engine::current_device();
  ProcessLocal<engine::DeviceRuns> runs;
};

CudaArray::CudaArray(const Array& array) : state_{std::make_shared<State>(array)} {
  engine::release_for_ended_graphs();
  state_->runs.reset(engine::upload_runs(state_->device, all_runs(array::StoredArray::of(array))));
}

const Array& CudaArray::array() const { return state_->array; }

void CudaArray::read(const std::vector<Slice>& box, void* out, size_t size, Order order, CUstream_st* stream) const {
  const ArraySpec& header = array::StoredArray::of(array()).header;
  const std::vector<Slice> whole = array::whole_box(header, box, size);
  engine::Boxes boxes = boxes_of(header, whole, order);
  std::vector<int64_t> corner(boxes.sides.size());
  std::ranges::transform(whole, corner.begin(), [](const Slice& slice) { return static_cast<int64_t>(slice.start); });
  boxes.corners = corner;
  state_->read(boxes, array().dtype(), out, size, stream);
}

void CudaArray::crops(std::span<const int64_t> corners, const std::vector<uint64_t>& shape, void* out, size_t size,
                      Scalar fill, CUstream_st* stream) const {
  const ArraySpec& header = array::StoredArray::of(array()).header;
  array::count_crops(header, corners, shape, size);
  std::vector<Slice> box(shape.size());
  std::ranges::transform(shape, box.begin(), [](uint64_t side) { return Slice{.count = side}; });
  engine::Boxes boxes = boxes_of(header, box, Order::c);
  boxes.corners = corners;
  boxes.fill = to_item_or_throw(array().dtype(), fill);
  state_->read(boxes, array().dtype(), out, size, stream);
}

}  // namespace streak
