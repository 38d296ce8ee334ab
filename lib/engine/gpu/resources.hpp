// Owners of the CUDA runtime's resources. Their destructors drop errors: they also run while one unwinds.
#pragma once

#include <cuda_runtime_api.h>

#include <memory>
#include <string_view>
#include <tuple>

#include "engine/gpu/kernels.hpp"
#include "frame/buffer.hpp"

namespace streak::engine::gpu {

// Throws "cannot ACTION: " and CUDA's reason.
void check(cudaError_t status, std::string_view action);

// The current device belongs to the thread.
int current_device();
void select_device(int device);

inline constexpr size_t device_alignment = 256;

bool starts_in(ByteView memory, ByteView bytes);

template <auto Release>
struct ReleaseWith {
  template <class Handle>
  void operator()(Handle handle) const noexcept {
    std::ignore = Release(handle);
  }
};

using Stream = std::unique_ptr<std::remove_pointer_t<cudaStream_t>, ReleaseWith<cudaStreamDestroy>>;
using Event = std::unique_ptr<std::remove_pointer_t<cudaEvent_t>, ReleaseWith<cudaEventDestroy>>;

Stream make_stream();
Event make_event(unsigned flags = cudaEventDefault);

// Device memory that is reused from frame to frame.
class DeviceBuffer {
 public:
  // What an earlier call returned may be lost.
  std::byte* reserve(size_t size);
  size_t capacity() const { return capacity_; }

 private:
  std::unique_ptr<void, ReleaseWith<cudaFree>> memory_;
  size_t capacity_ = 0;
};

using Kernel = decltype(&find_runs);

// Scratch starts at this size, so that it need not grow step by step.
inline constexpr size_t usual_temp_bytes = 256 * KiB;

// With as much of `temp` as it needs.
void launch(Kernel kernel, const DeviceFrame& frame, DeviceBuffer& temp, cudaStream_t stream);

// A search's result as a count. Throws unless it can be one.
size_t runs_found(int64_t result);
// Throws unless an expansion has made as many items as it was meant to.
void check_items_made(int64_t result, int64_t expected);

// Our own huge pages, registered with CUDA: they are pinned sooner than cudaHostAlloc's small ones.
class PinnedMemory {
 public:
  explicit PinnedMemory(size_t size);

  std::span<std::byte> bytes() const { return bytes_; }

  // The address by which kernels reach a place in this memory, across the bus.
  template <class T>
  T* for_kernels(T* place) const {
    return reinterpret_cast<T*>(device_view_ + (reinterpret_cast<const std::byte*>(place) - bytes_.data()));
  }

 private:
  Buffer buffer_;
  std::span<std::byte> bytes_;
  std::unique_ptr<void, ReleaseWith<cudaHostUnregister>> registration_;
  std::byte* device_view_ = nullptr;
};

}  // namespace streak::engine::gpu
