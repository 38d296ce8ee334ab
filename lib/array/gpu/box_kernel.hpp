// The kernel that cuts boxes from an array's runs, callable from plain C++.
#pragma once

#include <cuda_runtime_api.h>

#include "array/gpu/table_kernels.hpp"
#include "spec/array_spec.hpp"
#include "spec/scalar.hpp"

namespace streak::array {

// Divides numbers below 2^31 by a multiplication.
class Divisor {
 public:
  Divisor() = default;
  explicit Divisor(uint32_t value)
      : value_{value},
        shift_{31 + static_cast<uint32_t>(std::bit_width(value - 1))},
        multiplier_{static_cast<uint32_t>(divide_up(uint64_t{1} << shift_, value))} {}

  // Leaves the quotient in `number`.
  constexpr uint32_t take_remainder(uint32_t& number) const {
    const auto quotient = static_cast<uint32_t>(uint64_t{number} * multiplier_ >> shift_);
    const uint32_t remainder = number - quotient * value_;
    number = quotient;
    return remainder;
  }

 private:
  uint32_t value_ = 1;
  uint32_t shift_ = 31;
  uint32_t multiplier_ = 1U << 31;
};

// A thread writes a segment: some items that follow each other along the stored order's fastest axis. It does so
// in a few layers of the output's slowest axis, since finding its place takes more instructions than a segment does.
struct BoxLaunch {
  // More corners than these come through device memory.
  static constexpr size_t inline_indices = 384;
  static constexpr uint32_t vector_bytes = 16;

  struct Axis {
    uint64_t size;
    uint64_t stride;
    uint64_t step;        // From one thread's index to the next.
    uint64_t out_stride;  // Likewise.
    Divisor threads;
    uint32_t index;  // In a corner.
  };

  // Of the last axis, unless the segments lie on that.
  struct Layers {
    uint32_t count = 1;  // For each thread.
    uint64_t size = UINT64_MAX;
    uint64_t step = 0;
    uint64_t stride = 0;  // From one layer to the next, as is the output's.
    uint64_t out_stride = 0;
  };

  DeviceRunView runs;
  Layers layers;
  std::array<Axis, max_axes> axes;  // The output's fastest first, so that neighbours' stores coalesce.
  uint32_t axis_count;
  uint32_t along;  // Which of them the segments lie on.
  uint64_t count;  // Of a box's items along it.
  int64_t step;
  uint64_t out_stride;
  uint32_t segment_items;
  bool stores_vectors;  // Each segment is one that is whole and aligned, and has a step of 1.
  uint32_t thread_count;
  uint64_t box_items;
  std::byte* out;
  alignas(vector_bytes) ItemBuffer fill;
  const int64_t* corners;  // Or null.
  std::array<int64_t, inline_indices> inline_corners;
};

cudaError_t launch_boxes(const BoxLaunch& launch, cudaStream_t stream);
// Loading it lazily, at the first launch, may synchronize the device.
cudaError_t load_box_kernel(const DeviceRunView& runs);

}  // namespace streak::array
