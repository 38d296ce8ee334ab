// Starts CUDA, and owns its resources. Destructors drop errors: they also run while one unwinds.
#pragma once

#include <cuda.h>
#include <cuda_runtime_api.h>

#include <memory>
#include <string>
#include <tuple>

#include "support/buffer.hpp"

namespace streak::engine::gpu {

// Throws "cannot ACTION: " and CUDA's reason.
void check(cudaError_t status, std::string_view action);

// Throws the reason why there is none.
int count_devices();

// A device's primary context. It is pushed and popped, since cudaSetDevice would change the caller's current device,
// and setting that back could start a context on a card that nobody uses.
class PrimaryContext {
 public:
  // The context is the calling thread's current one while this lasts.
  class Scope {
   public:
    explicit Scope(const PrimaryContext& context) noexcept;
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope();

    // Throws if it could not be made so.
    void check() const;

   private:
    const PrimaryContext* context_;
    CUresult status_;
  };

  // Throws the reason why the device cannot be used.
  explicit PrimaryContext(int device);

  const std::string& card_name() const { return card_name_; }

 private:
  std::string card_name_;
  CUcontext context_ = nullptr;
  decltype(&cuCtxPushCurrent) push_ = nullptr;
  decltype(&cuCtxPopCurrent) pop_ = nullptr;
};

// Of the current context's card, in bytes.
struct CardMemory {
  size_t free = 0;
  size_t total = 0;
};

CardMemory card_memory();

// Whether it can allocate in a stream's order. Some virtual GPUs cannot.
bool has_memory_pools(int device);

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
Event make_event();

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

}  // namespace streak::engine::gpu
