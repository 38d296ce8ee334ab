#pragma once

#include "engine/gpu/kernels.hpp"
#include "engine/gpu/resources.hpp"
#include "engine/resident.hpp"

namespace streak::engine::gpu {

// What one resident lane works with, in either direction: a stream, pinned memory, and scratch on the device.
class Desk {
 public:
  static constexpr size_t pinned_bytes = 8 * MiB;

  // On the current device.
  explicit Desk(int device) : device_{device} {}
  Desk(const Desk&) = delete;
  Desk& operator=(const Desk&) = delete;
  ~Desk() { drain(); }

  // Makes its device the calling thread's current one. Lanes pass between threads.
  void sit_down() const { select_device(device_); }

  const PinnedMemory& pinned() const { return pinned_; }
  cudaStream_t stream() const { return stream_.get(); }
  // Device memory for items that the kernels cannot take where they lie. The stream keeps its uses apart.
  std::byte* stage(size_t size) { return stage_.reserve(size); }
  // Likewise for runs.
  std::byte* run_room(size_t size) { return runs_.reserve(size); }

  void queue_copy(void* to, const void* from, size_t size) const;
  void queue_kernel(Kernel kernel, const DeviceFrame& frame) { launch(kernel, frame, temp_, stream()); }
  void wait() const { check(cudaStreamSynchronize(stream()), "finish work on the GPU"); }
  void drain() const noexcept { std::ignore = cudaStreamSynchronize(stream()); }

 private:
  int device_;
  PinnedMemory pinned_{pinned_bytes};
  DeviceBuffer stage_;
  DeviceBuffer runs_;
  DeviceBuffer temp_;
  Stream stream_ = make_stream();
};

inline void Desk::queue_copy(void* to, const void* from, size_t size) const {
  check(cudaMemcpyAsync(to, from, size, cudaMemcpyDefault, stream()), "copy to or from the GPU");
}

inline bool suits_kernels(const std::byte* items, size_t width) {
  return reinterpret_cast<uintptr_t>(items) % item_alignment(width) == 0;
}

}  // namespace streak::engine::gpu
