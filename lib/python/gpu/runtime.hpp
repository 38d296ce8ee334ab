// The CUDA runtime, as the binding uses it. Destructors drop errors: they also run while one unwinds.
#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string_view>

#include "engine/device_memory.hpp"
#include "engine/gpu/runtime.hpp"

namespace streak::python {

using engine::wait_for;
using engine::gpu::check;

// As frameworks give it. DLPack's 1 and 2 are CUDA's own handles of the two default streams.
inline cudaStream_t to_stream(uintptr_t handle) {
  return reinterpret_cast<cudaStream_t>(handle);  // NOLINT(performance-no-int-to-ptr)
}

// Throws the reason why there is none.
int current_gpu();

// Makes a GPU the thread's current one, and then gives the caller's back.
class GpuScope {
 public:
  explicit GpuScope(int gpu);

 private:
  engine::gpu::PrimaryContext::Scope scope_;
};

// Allocated and freed in a stream's order, from a pool that keeps some for the next call; or, on a GPU without pools,
// by calls that wait. The GPU must be current. It refuses a stream that is being captured.
class DeviceMemory {
 public:
  DeviceMemory(std::size_t size, cudaStream_t stream);
  DeviceMemory(const DeviceMemory&) = delete;
  DeviceMemory& operator=(const DeviceMemory&) = delete;
  ~DeviceMemory();

  template <class Item = void>
  Item* get() const {
    return static_cast<Item*>(memory_);
  }

 private:
  void* memory_ = nullptr;
  cudaStream_t stream_;
  bool is_pooled_;
};

// Host memory that kernels can write. Pinning is slow, so some blocks are kept for later calls. No work that uses it
// may be pending when it ends, but for an error's sake.
class PinnedMemory {
 public:
  explicit PinnedMemory(std::size_t size);
  PinnedMemory(const PinnedMemory&) = delete;
  PinnedMemory& operator=(const PinnedMemory&) = delete;
  ~PinnedMemory();

  template <class Item>
  Item* get() const {
    return static_cast<Item*>(block_.memory.get());
  }

  struct Block {
    std::unique_ptr<void, decltype(&cudaFreeHost)> memory{nullptr, cudaFreeHost};
    std::size_t size = 0;
  };

 private:
  Block block_;
};

// In the stream's order, between any two kinds of memory. It refuses a stream that is being captured.
void copy(void* to, const void* from, std::size_t size, cudaStream_t stream);

// Calls launch(temp, temp_bytes) in CUB's manner: for the size of its scratch, and then with it.
template <class Launch>
void launch_with_scratch(cudaStream_t stream, const Launch& launch) {
  std::size_t size = 0;
  check(launch(nullptr, size), "launch a kernel");
  const DeviceMemory scratch{size, stream};
  check(launch(scratch.get(), size), "launch a kernel");
}

}  // namespace streak::python
