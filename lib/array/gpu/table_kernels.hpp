// A `DeviceRunTable` as kernels see it, and those that finish one.
#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <cstdint>

#include <streak/dtype.hpp>

#include "array/ops/executor.hpp"

namespace streak::array {

// Runs in the stored order, none of them empty. Neighbours may be equal. A `Place` is the type of `ends` and
// `first_runs`: uint32_t if the items are fewer than 2^31, and else uint64_t.
struct DeviceRunView {
  constexpr bool is_wide() const { return items > INT32_MAX; }
  constexpr size_t place_bytes() const { return is_wide() ? sizeof(uint64_t) : sizeof(uint32_t); }
  constexpr uint64_t seek_entries() const { return (items >> shift) + 2; }

  uint64_t items;
  uint64_t runs;
  uint32_t width;
  uint32_t shift;
  std::byte* values;
  void* ends;        // In items.
  void* first_runs;  // The seek table: the run at every 2^shift items, and one more.
};

// From `ends`.
cudaError_t launch_seek_table(const DeviceRunView& table, cudaStream_t stream);
// Writes `ends` from each run's length. The scratch is asked for as in CUB.
cudaError_t launch_ends(void* temp, size_t& temp_bytes, const int64_t* lengths, const DeviceRunView& table,
                        cudaStream_t stream);
// Between its `values` and `ends`, and the runs that operations work on.
cudaError_t launch_load_runs(const DeviceRunView& table, Dtype dtype, Run* runs, cudaStream_t stream);
cudaError_t launch_store_runs(const Run* runs, Dtype dtype, const DeviceRunView& table, cudaStream_t stream);

}  // namespace streak::array
