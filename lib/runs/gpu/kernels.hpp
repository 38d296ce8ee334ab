// <streak/device.cuh> for types that are known only at run time. The arguments are as there.
#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <cstdint>

namespace streak {

// Items of 1, 2, 4, 8 or 16 bytes, which are aligned to their size.
struct DeviceSpan {
  void* data;
  size_t width;
  int64_t count;
};

// The counts are int32_t or int64_t.
cudaError_t launch_expand_runs(void* temp, size_t& temp_bytes, DeviceSpan values, DeviceSpan counts, DeviceSpan out,
                               int64_t* total, cudaStream_t stream);
cudaError_t launch_find_runs(void* temp, size_t& temp_bytes, DeviceSpan in, DeviceSpan values, int64_t* counts,
                             int64_t* runs, cudaStream_t stream);
inline constexpr int64_t least_items_to_estimate = 20480;
// From a sample. It is usually within 5%, if the runs are short.
cudaError_t launch_estimate_runs(DeviceSpan in, int64_t* runs, cudaStream_t stream);
// From unsigned integers, or signed ones.
cudaError_t launch_widen(DeviceSpan in, bool is_signed, int64_t* out, cudaStream_t stream);

}  // namespace streak
