// Finds and expands runs in the current device's memory, in a stream's order.
#pragma once

#include "cuda/gpu/pool.hpp"
#include "runs/gpu/kernels.hpp"

namespace streak {

// Finds runs for a caller who allocates once their number is known. The first pass has room for the runs of most data,
// which then need only be copied.
class DeviceRunSearch {
 public:
  // Waits for the stream.
  DeviceRunSearch(DeviceSpan items, cudaStream_t stream);

  int64_t count() const { return count_; }
  // Each has room for `count`. It waits only if it must search again.
  void write(void* values, int64_t* counts) const;

 private:
  int64_t* first_counts() const { return first_runs_.get<int64_t>(); }
  void* first_values() const { return first_counts() + room_; }

  DeviceSpan items_;
  cudaStream_t stream_;
  int64_t room_;
  cudart::PooledMemory first_runs_;
  int64_t count_;
};

// Writes as many runs as there is room for, and waits. Returns the number of all.
int64_t find_on_device(DeviceSpan items, void* values, int64_t* counts, int64_t room, cudaStream_t stream);
// If a sample shows more runs than a DeviceRunSearch has room for: a little more than their likely number. It waits.
std::optional<int64_t> room_for_many_runs(DeviceSpan items, cudaStream_t stream);

// Writes as many items as `out` holds, and waits. The counts are integers of any width. Returns their sum, or -1 if one
// is negative or the sum is too large.
int64_t expand_on_device(DeviceSpan values, DeviceSpan counts, bool are_signed, DeviceSpan out, cudaStream_t stream);

}  // namespace streak
