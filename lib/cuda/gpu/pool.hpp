// Scratch, result and pinned memory, from pools that the process keeps.
#pragma once

#include "cuda/gpu/runtime.hpp"

namespace streak::cudart {

// Allocated and freed in a stream's order, from a pool that keeps some for the next call; or, on a GPU without pools,
// by calls that wait. The GPU must be current. It refuses a stream that is being captured.
class PooledMemory {
 public:
  PooledMemory(size_t size, cudaStream_t stream);
  PooledMemory(const PooledMemory&) = delete;
  PooledMemory& operator=(const PooledMemory&) = delete;
  ~PooledMemory();

  template <class Item = void>
  Item* get() const {
    return static_cast<Item*>(memory_);
  }

 private:
  void* memory_ = nullptr;
  cudaStream_t stream_;
  bool is_pooled_;
};

// For a result, which outlives its call and is used on any stream. It is allocated as PooledMemory is, but from another
// pool, so that many results do not use up what the first may keep. Freeing it waits for the device.
struct WaitAndFree {
  void operator()(std::byte* memory) const noexcept;
};
using ResultMemory = std::unique_ptr<std::byte, WaitAndFree>;

ResultMemory allocate_result(size_t size, cudaStream_t stream);

// Host memory that kernels can write. Pinning is slow, so some blocks are kept for later calls. No work that uses it
// may be pending when it ends, but for an error's sake.
class PooledPinnedMemory {
 public:
  explicit PooledPinnedMemory(size_t size);
  PooledPinnedMemory(const PooledPinnedMemory&) = delete;
  PooledPinnedMemory& operator=(const PooledPinnedMemory&) = delete;
  ~PooledPinnedMemory();

  template <class Item>
  Item* get() const {
    return static_cast<Item*>(block_.memory.get());
  }

  struct Block {
    std::unique_ptr<void, ReleaseWith<cudaFreeHost>> memory;
    size_t size = 0;
    uint64_t allocation_id = 0;
  };

 private:
  Block block_;
};

// Calls launch(temp, temp_bytes) in CUB's manner: for the size of its scratch, and then with it.
template <class Launch>
void launch_with_scratch(cudaStream_t stream, const Launch& launch) {
  size_t size = 0;
  check(launch(nullptr, size), "launch a kernel");
  const PooledMemory scratch{size, stream};
  check(launch(scratch.get(), size), "launch a kernel");
}

}  // namespace streak::cudart
