// Starts CUDA, and owns its resources. Destructors drop errors: they also run while one unwinds.
#pragma once

#include <cuda_runtime_api.h>

#include <memory>
#include <new>
#include <string>
#include <tuple>

#include "cuda/device.hpp"
#include "support/buffer.hpp"

namespace streak::cudart {

// Throws "cannot ACTION: " and CUDA's reason.
void check(cudaError_t status, std::string_view action);
// The same for loading kernels on the current device. It says so if the build or the driver does not suit the card.
void check_loaded(cudaError_t status);

// Starts the device's primary context, or throws the reason why it cannot be used. Returns the card's name.
std::string start_device(int device);

// Makes a device the calling thread's current one while this lasts. Its primary context is pushed and popped, since
// cudaSetDevice would change the caller's choice, and setting that back could start a context on a card that nobody
// uses.
class DeviceScope {
 public:
  // Starts the device if nothing has yet.
  explicit DeviceScope(int device);
  // For destructors, whose device has been started.
  DeviceScope(int device, std::nothrow_t /*tag*/) noexcept;
  DeviceScope(const DeviceScope&) = delete;
  DeviceScope& operator=(const DeviceScope&) = delete;
  ~DeviceScope();

 private:
  bool is_pushed_ = true;
};

// Of the current context's card, in bytes.
struct CardMemory {
  size_t free = 0;
  size_t total = 0;
};

CardMemory card_memory();

// Of the current device.
uint32_t device_attribute(cudaDeviceAttr attribute);
// Whether it can allocate in a stream's order. Some virtual GPUs cannot.
inline bool has_memory_pools() { return device_attribute(cudaDevAttrMemoryPoolsSupported) != 0; }

inline constexpr size_t device_alignment = 256;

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

// Makes one stream wait for the other's work so far.
void order_after(cudaStream_t later, cudaStream_t earlier);

// Device memory that is reused from frame to frame.
class DeviceBuffer {
 public:
  // What an earlier call returned may be lost.
  std::span<std::byte> reserve(size_t size);
  // All of it. It grows to `wanted` only if the card has room.
  std::span<std::byte> reserve_between(size_t least, size_t wanted);

 private:
  std::unique_ptr<void, ReleaseWith<cudaFree>> memory_;
  size_t capacity_ = 0;
};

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

}  // namespace streak::cudart
