// <streak/device.cuh> for items whose width is known only at run time, callable from plain C++.
#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <cstdint>

namespace streak::engine::gpu {

// One frame, in memory that kernels can reach. Every pointer is aligned to 16 bytes.
struct DeviceFrame {
  size_t width = 1;
  void* items = nullptr;
  int64_t item_count = 0;
  void* values = nullptr;
  uint32_t* lengths = nullptr;
  int64_t run_count = 0;      // When finding runs: the room for them.
  int64_t* result = nullptr;  // Gets the number of runs found, or of items made.
};

// As in <streak/device.cuh>, a null `temp` asks for `temp_bytes`.
cudaError_t find_runs(void* temp, size_t& temp_bytes, const DeviceFrame& frame, cudaStream_t stream);
cudaError_t expand_runs(void* temp, size_t& temp_bytes, const DeviceFrame& frame, cudaStream_t stream);

// Fails if the current device cannot run this build's kernels.
cudaError_t load_kernels();

}  // namespace streak::engine::gpu
