// Copies to and from the current device.
#pragma once

#include "cuda/gpu/runtime.hpp"
#include "helpers/device.hpp"

namespace streak::test {

inline std::shared_ptr<std::byte> on_gpu(ByteView bytes) {
  const auto buffer = std::make_shared<cudart::DeviceBuffer>();
  std::byte* copy = buffer->reserve(bytes.size()).data();
  cudart::check(cudaMemcpy(copy, bytes.data(), bytes.size(), cudaMemcpyHostToDevice), "copy to the GPU");
  // From ordinary memory, it has only been staged so far.
  cudart::check(cudaStreamSynchronize(nullptr), "copy to the GPU");
  return {buffer, copy};
}

inline Data on_host(const std::byte* bytes, size_t size) {
  Data copy(size);
  cudart::check(cudaMemcpy(copy.data(), bytes, size, cudaMemcpyDeviceToHost), "copy from the GPU");
  return copy;
}

inline DeviceMemory gpu_memory() { return {.copy_in = on_gpu, .copy_out = on_host}; }

}  // namespace streak::test
