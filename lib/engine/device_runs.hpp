// An array's runs in a GPU's memory, and boxes of its items from there.
#pragma once

#include <memory>
#include <vector>

#include "spec/array_spec.hpp"
#include "spec/scalar.hpp"

struct CUstream_st;

namespace streak::engine {

// All of an array's, on the host.
struct ArrayRuns {
  size_t width;
  std::vector<uint64_t> ends;  // In items.
  std::vector<std::byte> values;
};

// Boxes of one shape, which may lie partly or wholly outside the array.
struct Boxes {
  struct Side {
    uint64_t size;  // The array's.
    int64_t stride;
    uint64_t count;  // A box's.
    int64_t step;
    int64_t out_stride;
  };

  std::vector<Side> sides;  // At least one. Strides are in items.
  size_t fastest;           // Which of them is stored so.
  std::span<const int64_t> corners;
  ItemBuffer fill;
  std::span<std::byte> out;  // Not empty.
};

class DeviceRuns {
 public:
  virtual ~DeviceRuns() = default;

  // Launches one kernel. The device must be current.
  virtual void read(const Boxes& boxes, CUstream_st* stream) const = 0;
};

// Waits until they are there.
std::unique_ptr<DeviceRuns> upload_runs(int device, const ArrayRuns& runs);

}  // namespace streak::engine
