#include "array/gpu/box_kernel.hpp"
#include "cuda/gpu/launch.cuh"

namespace streak::array {
namespace {

// Aligned as NumPy asks of the least aligned type of that size.
template <size_t Words>
struct WideItem {
  std::array<uint64_t, Words> words;
};

// Finds the values of items that come in rising order.
template <class Item, class Place>
class RunCursor {
 public:
  __device__ explicit RunCursor(const DeviceRunView& table)
      : ends_{static_cast<const Place*>(table.ends)},
        first_runs_{static_cast<const Place*>(table.first_runs)},
        values_{reinterpret_cast<const Item*>(table.values)},
        shift_{table.shift} {}

  __device__ void seek(Place item) {
    run_ = first_runs_[item >> shift_];
    for (Place last = first_runs_[(item >> shift_) + 1]; run_ < last;) {
      const Place middle = run_ + (last - run_) / 2;
      const bool is_before = ends_[middle] <= item;
      run_ = is_before ? middle + 1 : run_;
      last = is_before ? last : middle;
    }
    load();
  }

  // For the item after the last.
  __device__ void step_to(Place item) {
    if (item < end_) return;
    ++run_;
    load();
  }

  __device__ bool holds(Place item) const { return item < end_; }
  __device__ Item value() const { return value_; }

 private:
  __device__ void load() {
    end_ = ends_[run_];
    value_ = values_[run_];
  }

  const Place* ends_;
  const Place* first_runs_;
  const Item* values_;
  uint32_t shift_;
  Place run_ = 0;
  Place end_ = 0;
  Item value_{};
};

// Indices are unsigned, so one that is negative is too large.
struct Segment {
  uint64_t row = 0;  // The number of the item at index 0 along it.
  uint64_t index = 0;
  uint64_t size = 0;  // Of the array along it; 0 if its row lies outside.
  uint32_t items = 0;
  uint64_t out = 0;
  uint64_t layer = 0;  // Its index along the last axis.
};

// Not a choice between two pointers: CUDA 12.0 compiles that to always read the parameter.
__device__ int64_t corner_index(const BoxLaunch& launch, uint64_t at) {
  return launch.corners != nullptr ? __ldg(launch.corners + at) : launch.inline_corners[at];
}

__device__ Segment find_segment(const BoxLaunch& launch, uint32_t thread) {
  uint32_t box = thread;
  for (uint32_t axis = 0; axis < launch.axis_count; ++axis) launch.axes[axis].threads.take_remainder(box);
  const uint64_t corner = uint64_t{box} * launch.axis_count;
  Segment segment{.size = launch.axes[launch.along].size, .out = box * launch.box_items};
  for (uint32_t number = 0; number < launch.axis_count; ++number) {
    const BoxLaunch::Axis& axis = launch.axes[number];
    const uint32_t own = axis.threads.take_remainder(thread);
    const uint64_t index = static_cast<uint64_t>(corner_index(launch, corner + axis.index)) + own * axis.step;
    segment.out += own * axis.out_stride;
    if (number == launch.along) {
      segment.index = index;
      segment.items = static_cast<uint32_t>(
          min_of<uint64_t>(launch.count - uint64_t{own} * launch.segment_items, launch.segment_items));
    } else {
      segment.row += index * axis.stride;
      const bool is_last = number + 1 == launch.axis_count;
      segment.layer = is_last ? index : 0;
      segment.size = is_last || index < axis.size ? segment.size : 0;
    }
  }
  return segment;
}

// In these two, the segment has a step of 1 and lies wholly inside the array.
template <class Item, class Place>
__device__ void write_vector(const BoxLaunch& launch, const Segment& segment) {
  constexpr uint32_t count = BoxLaunch::vector_bytes / sizeof(Item);
  const auto first = static_cast<Place>(segment.row + segment.index);
  RunCursor<Item, Place> cursor{launch.runs};
  cursor.seek(first);
  alignas(uint4) std::array<Item, count> items;
  if (cursor.holds(first + count - 1)) {
    unrolled<count>([&](uint32_t at) { items[at] = cursor.value(); });
  } else {
    unrolled<count>([&](uint32_t at) {
      cursor.step_to(first + at);
      items[at] = cursor.value();
    });
  }
  uint4 vector;
  std::memcpy(&vector, &items, sizeof vector);
  store_streaming(launch.out + segment.out * sizeof(Item), vector);
}

template <class Item, class Place>
__device__ void write_inner_items(const BoxLaunch& launch, const Segment& segment) {
  const auto first = static_cast<Place>(segment.row + segment.index);
  RunCursor<Item, Place> cursor{launch.runs};
  cursor.seek(first);
  Item* out = reinterpret_cast<Item*>(launch.out) + segment.out;
  for (uint32_t at = 0; at < segment.items; ++at, out += launch.out_stride) {
    cursor.step_to(first + at);
    *out = cursor.value();
  }
}

template <class Item, class Place>
__device__ void write_items(const BoxLaunch& launch, const Segment& segment) {
  RunCursor<Item, Place> cursor{launch.runs};
  Item* out = reinterpret_cast<Item*>(launch.out) + segment.out;
  bool follows = false;
  uint64_t index = segment.index;
  for (uint32_t left = segment.items; left > 0; --left, index += launch.step, out += launch.out_stride) {
    const bool is_inside = index < segment.size;
    const auto item = static_cast<Place>(segment.row + index);
    if (is_inside && follows) cursor.step_to(item);
    if (is_inside && !follows) cursor.seek(item);
    follows = is_inside && launch.step == 1;
    *out = is_inside ? cursor.value() : *reinterpret_cast<const Item*>(launch.fill.data());
  }
}

template <class Item, class Place>
__device__ void write_segment(const BoxLaunch& launch, const Segment& segment) {
  if (launch.step != 1 || segment.index >= segment.size || segment.index + segment.items > segment.size) {
    write_items<Item, Place>(launch, segment);
  } else if (sizeof(Item) > BoxLaunch::vector_bytes || !launch.stores_vectors) {
    write_inner_items<Item, Place>(launch, segment);
  } else if constexpr (sizeof(Item) <= BoxLaunch::vector_bytes) {
    write_vector<Item, Place>(launch, segment);
  }
}

template <class Item, class Place>
__global__ void __launch_bounds__(ThreadBlock::size) box_kernel(const __grid_constant__ BoxLaunch launch) {
  const uint32_t thread = blockIdx.x * ThreadBlock::size + ThreadBlock::rank();
  if (thread >= launch.thread_count) return;
  Segment segment = find_segment(launch, thread);
  const uint64_t size = segment.size;
  for (uint32_t left = launch.layers.count; left > 0; --left) {
    segment.size = segment.layer < launch.layers.size ? size : 0;
    write_segment<Item, Place>(launch, segment);
    segment.layer += launch.layers.step;
    segment.row += launch.layers.stride;
    segment.out += launch.layers.out_stride;
  }
}

template <class Place>
auto kernel_for(uint32_t width) {
  constexpr std::array kernels{box_kernel<uint8_t, Place>,     box_kernel<uint16_t, Place>,
                               box_kernel<uint32_t, Place>,    box_kernel<uint64_t, Place>,
                               box_kernel<WideItem<2>, Place>, box_kernel<WideItem<4>, Place>};
  return kernels[static_cast<size_t>(std::countr_zero(width))];
}

auto kernel_for(const DeviceRunView& runs) {
  return runs.is_wide() ? kernel_for<uint64_t>(runs.width) : kernel_for<uint32_t>(runs.width);
}

}  // namespace

cudaError_t launch_boxes(const BoxLaunch& launch, cudaStream_t stream) {
  return Launches{stream}
      .add(kernel_for(launch.runs), {divide_up(launch.thread_count, ThreadBlock::size)}, launch)
      .status();
}

cudaError_t load_box_kernel(const DeviceRunView& runs) { return load_kernels(kernel_for(runs)); }

}  // namespace streak::array
