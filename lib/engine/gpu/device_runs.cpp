#include "engine/device_runs.hpp"

#include <numeric>

#include "engine/device_memory.hpp"
#include "engine/gpu/box_kernel.hpp"
#include "engine/gpu/runtime.hpp"
#include "support/error.hpp"

namespace streak::engine {
namespace gpu {
namespace {

// Where each item is stored alone, a thread takes so many to repay its search.
constexpr uint32_t items_per_search = 32;
constexpr uint32_t most_layers = 8;

struct FreeOnStream {
  void operator()(void* memory) const noexcept { std::ignore = cudaFreeAsync(memory, stream); }
  cudaStream_t stream;
};

BoxLaunch::Layers plan_layers(const Boxes::Side& side) {
  uint32_t count = most_layers;
  while (side.count % count != 0) --count;
  const auto step = static_cast<uint64_t>(side.step);
  return {count, side.size, step, step * static_cast<uint64_t>(side.stride), static_cast<uint64_t>(side.out_stride)};
}

void plan_threads(const Boxes& boxes, BoxLaunch& launch) {
  const Boxes::Side& along = boxes.sides[boxes.fastest];
  const uint32_t width = launch.runs.width;
  const uint32_t vector_items = std::max(BoxLaunch::vector_bytes / width, 1U);
  launch.count = along.count;
  launch.step = along.step;
  launch.out_stride = static_cast<uint64_t>(along.out_stride);
  launch.segment_items = along.out_stride == 1 ? vector_items : items_per_search;
  launch.stores_vectors = along.out_stride == 1 && along.step == 1 && along.count % vector_items == 0 &&
                          reinterpret_cast<uintptr_t>(boxes.out.data()) % BoxLaunch::vector_bytes == 0;

  std::vector<uint32_t> axes(boxes.sides.size());
  std::iota(axes.begin(), axes.end(), 0);
  std::ranges::sort(axes, {}, [&](uint32_t axis) { return boxes.sides[axis].out_stride; });
  uint64_t threads = boxes.corners.size() / axes.size();
  launch.box_items = boxes.out.size() / width / threads;
  for (const uint32_t axis : axes) {
    const Boxes::Side& side = boxes.sides[axis];
    if (axis == axes.back() && axis != boxes.fastest) launch.layers = plan_layers(side);
    const uint32_t items = axis == boxes.fastest ? launch.segment_items : launch.layers.count;
    const uint64_t count = divide_up(side.count, items);
    threads *= count;
    if (threads > INT32_MAX)
      fail(ErrorCode::limit_exceeded, "the output is too large for one launch; ask for it in parts");
    if (axis == boxes.fastest) launch.along = launch.side_count;
    launch.sides.at(launch.side_count++) = {.size = side.size,
                                            .stride = static_cast<uint64_t>(side.stride),
                                            .step = static_cast<uint64_t>(side.step) * items,
                                            .out_stride = static_cast<uint64_t>(side.out_stride) * items,
                                            .threads = Divisor{static_cast<uint32_t>(count)},
                                            .axis = axis};
  }
  launch.thread_count = static_cast<uint32_t>(threads);
}

class GpuRuns final : public DeviceRuns {
 public:
  GpuRuns(int device, const ArrayRuns& runs) : context_{device}, has_memory_pools_{has_memory_pools(device)} {
    const PrimaryContext::Scope scope{context_};
    scope.check();
    const uint64_t items = runs.ends.empty() ? 0 : runs.ends.back();
    table_.is_wide = items > INT32_MAX;
    table_.width = static_cast<uint32_t>(runs.width);
    // An entry for every two to four runs.
    table_.shift = std::min(static_cast<uint32_t>(std::bit_width(items / std::max<size_t>(runs.ends.size(), 1))) + 1,
                            table_.is_wide ? 63U : 31U);
    memory_ = table_.is_wide ? upload<uint64_t>(runs, items) : upload<uint32_t>(runs, items);
    check(load_box_kernel(table_), "load a kernel");
  }

  ~GpuRuns() override {
    const PrimaryContext::Scope scope{context_};
    memory_ = {};  // Which waits for the kernels that use it.
  }

  void read(const Boxes& boxes, cudaStream_t stream) const override {
    // A graph would repeat a copy of the corners from memory that is long gone, but it keeps a launch's own.
    if (boxes.corners.size() <= BoxLaunch::inline_indices || (has_memory_pools_ && !is_capturing(stream))) {
      launch(boxes, stream);
      return;
    }
    const size_t sides = boxes.sides.size();
    const size_t count = boxes.corners.size() / sides;
    const size_t box_size = boxes.out.size() / count;
    Boxes part = boxes;
    for (size_t first = 0; first < count; first += part.corners.size() / sides) {
      const size_t taken = std::min(BoxLaunch::inline_indices / sides, count - first);
      part.corners = boxes.corners.subspan(first * sides, taken * sides);
      part.out = boxes.out.subspan(first * box_size, taken * box_size);
      launch(part, stream);
    }
  }

 private:
  void launch(const Boxes& boxes, cudaStream_t stream) const {
    BoxLaunch launch{.runs = table_, .out = boxes.out.data(), .fill = boxes.fill};
    plan_threads(boxes, launch);
    std::unique_ptr<void, FreeOnStream> corners{nullptr, {stream}};
    if (boxes.corners.size() <= BoxLaunch::inline_indices) {
      std::ranges::copy(boxes.corners, launch.inline_corners.begin());
    } else {
      // From a copy that is not pinned, since only then has the driver taken it on return.
      const std::vector<int64_t> pageable{boxes.corners.begin(), boxes.corners.end()};
      void* memory = nullptr;
      check(cudaMallocAsync(&memory, boxes.corners.size_bytes(), stream), "allocate GPU memory");
      corners.reset(memory);
      check(cudaMemcpyAsync(memory, pageable.data(), boxes.corners.size_bytes(), cudaMemcpyDefault, stream),
            "copy to the GPU");
      launch.corners = static_cast<const int64_t*>(memory);
    }
    check(launch_boxes(launch, stream), "launch a kernel");
  }

  template <class Place>
  DeviceBuffer upload(const ArrayRuns& runs, uint64_t items) {
    const size_t entries = (items >> table_.shift) + 2;
    std::vector<Place> places(runs.ends.size() + entries);
    std::ranges::transform(runs.ends, places.begin(), [](uint64_t end) { return static_cast<Place>(end); });
    for (size_t entry = 0, run = 0; entry < entries; ++entry) {
      while (run + 1 < runs.ends.size() && (runs.ends[run] - 1) >> table_.shift < entry) ++run;
      places[runs.ends.size() + entry] = static_cast<Place>(run);
    }
    const size_t values_size = round_up(runs.values.size(), sizeof(Place));
    DeviceBuffer buffer;
    std::byte* memory = buffer.reserve(values_size + places.size() * sizeof(Place)).data();
    const Stream stream = make_stream();
    for (const auto& [to, from] :
         {std::pair{memory, ByteView{runs.values}}, {memory + values_size, std::as_bytes(std::span{places})}}) {
      check(cudaMemcpyAsync(to, from.data(), from.size(), cudaMemcpyDefault, stream.get()), "copy to the GPU");
    }
    check(cudaStreamSynchronize(stream.get()), "copy to the GPU");
    table_.values = memory;
    table_.ends = memory + values_size;
    table_.first_runs = memory + values_size + runs.ends.size() * sizeof(Place);
    return buffer;
  }

  PrimaryContext context_;
  bool has_memory_pools_;
  DeviceBuffer memory_;
  RunTable table_{};
};

}  // namespace
}  // namespace gpu

std::unique_ptr<DeviceRuns> upload_runs(int device, const ArrayRuns& runs) {
  return std::make_unique<gpu::GpuRuns>(device, runs);
}

}  // namespace streak::engine
