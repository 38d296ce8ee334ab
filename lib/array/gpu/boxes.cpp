#include "array/gpu/boxes.hpp"

#include <numeric>

#include "cuda/gpu/pool.hpp"

namespace streak::array {
namespace {

// Where each item is stored alone, a thread takes so many to repay its search.
constexpr uint32_t items_per_search = 32;
constexpr uint32_t most_layers = 8;

BoxLaunch::Layers plan_layers(const Boxes::Axis& axis) {
  uint32_t count = most_layers;
  while (axis.count % count != 0) --count;
  const auto step = static_cast<uint64_t>(axis.step);
  return {count, axis.size, step, step * static_cast<uint64_t>(axis.stride), static_cast<uint64_t>(axis.out_stride)};
}

void plan_threads(const Boxes& boxes, BoxLaunch& launch) {
  const Boxes::Axis& along = boxes.axes[boxes.fastest];
  const uint32_t width = launch.runs.width;
  const uint32_t vector_items = std::max(BoxLaunch::vector_bytes / width, 1U);
  launch.count = along.count;
  launch.step = along.step;
  launch.out_stride = static_cast<uint64_t>(along.out_stride);
  launch.segment_items = along.out_stride == 1 ? vector_items : items_per_search;
  launch.stores_vectors = along.out_stride == 1 && along.step == 1 && along.count % vector_items == 0 &&
                          reinterpret_cast<uintptr_t>(boxes.out.data()) % BoxLaunch::vector_bytes == 0;

  std::vector<uint32_t> by_out_stride(boxes.axes.size());
  std::iota(by_out_stride.begin(), by_out_stride.end(), 0);
  std::ranges::sort(by_out_stride, {}, [&](uint32_t index) { return boxes.axes[index].out_stride; });
  uint64_t threads = boxes.corners.size() / by_out_stride.size();
  launch.box_items = boxes.out.size() / width / threads;
  for (const uint32_t index : by_out_stride) {
    const Boxes::Axis& axis = boxes.axes[index];
    if (index == by_out_stride.back() && index != boxes.fastest) launch.layers = plan_layers(axis);
    const uint32_t items = index == boxes.fastest ? launch.segment_items : launch.layers.count;
    const uint64_t count = divide_up(axis.count, items);
    threads *= count;
    if (threads > INT32_MAX)
      fail(ErrorCode::limit_exceeded, "the output is too large for one launch; ask for it in parts");
    if (index == boxes.fastest) launch.along = launch.axis_count;
    launch.axes.at(launch.axis_count++) = {.size = axis.size,
                                           .stride = static_cast<uint64_t>(axis.stride),
                                           .step = static_cast<uint64_t>(axis.step) * items,
                                           .out_stride = static_cast<uint64_t>(axis.out_stride) * items,
                                           .threads = Divisor{static_cast<uint32_t>(count)},
                                           .index = index};
  }
  launch.thread_count = static_cast<uint32_t>(threads);
}

void launch_once(const DeviceRunView& table, const Boxes& boxes, cudaStream_t stream) {
  BoxLaunch launch{.runs = table, .out = boxes.out.data(), .fill = boxes.fill};
  plan_threads(boxes, launch);
  std::optional<cudart::PooledMemory> corners;
  if (boxes.corners.size() <= BoxLaunch::inline_indices) {
    std::ranges::copy(boxes.corners, launch.inline_corners.begin());
  } else {
    // From a copy that is not pinned, since only then has the driver taken it on return.
    const std::vector<int64_t> pageable{boxes.corners.begin(), boxes.corners.end()};
    launch.corners = corners.emplace(boxes.corners.size_bytes(), stream).get<int64_t>();
    cudart::copy_async(corners->get(), pageable.data(), boxes.corners.size_bytes(), stream);
  }
  cudart::check(launch_boxes(launch, stream), "launch a kernel");
}

}  // namespace

void read_boxes(const DeviceRunTable& table, const Boxes& boxes, cudaStream_t stream) {
  // A graph would repeat a copy of the corners from memory that is long gone, but it keeps a launch's own.
  if (boxes.corners.size() <= BoxLaunch::inline_indices ||
      (cudart::has_memory_pools() && !cudart::is_capturing(stream))) {
    launch_once(table.view(), boxes, stream);
    return;
  }
  const size_t axes = boxes.axes.size();
  const size_t count = boxes.corners.size() / axes;
  const size_t box_size = boxes.out.size() / count;
  Boxes part = boxes;
  for (size_t first = 0; first < count; first += part.corners.size() / axes) {
    const size_t taken = std::min(BoxLaunch::inline_indices / axes, count - first);
    part.corners = boxes.corners.subspan(first * axes, taken * axes);
    part.out = boxes.out.subspan(first * box_size, taken * box_size);
    launch_once(table.view(), part, stream);
  }
}

}  // namespace streak::array
