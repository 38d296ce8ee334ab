// Boxes of an array's items, from its runs in a GPU's memory.
#pragma once

#include "array/gpu/box_kernel.hpp"
#include "array/gpu/run_table.hpp"

namespace streak::array {

// Boxes of one shape, which may lie partly or wholly outside the array.
struct Boxes {
  struct Axis {
    uint64_t size;  // The array's.
    int64_t stride;
    uint64_t count;  // A box's.
    int64_t step;
    int64_t out_stride;
  };

  std::vector<Axis> axes;  // At least one. Strides are in items.
  size_t fastest;          // Which of them is stored so.
  std::span<const int64_t> corners;
  ItemBuffer fill;
  std::span<std::byte> out;  // Not empty.
};

// Launches one kernel, but more for many corners while a graph is captured. The table's device must be current.
void read_boxes(const DeviceRunTable& table, const Boxes& boxes, cudaStream_t stream);

}  // namespace streak::array
