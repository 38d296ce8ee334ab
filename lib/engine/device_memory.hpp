// What a caller needs, beside an engine, for bytes in a GPU's memory. All throw the reason if CUDA cannot be used.
#pragma once

#include <memory>
#include <optional>

#include "codec/packed_frame.hpp"
#include "support/error.hpp"
#include "support/fork.hpp"

struct CUstream_st;

namespace streak::engine {

template <class T>
T& unless_forked(const ProcessLocal<T>& cuda_state) {
  if (cuda_state.get() == nullptr) fail(ErrorCode::gpu, "cannot use the GPU: CUDA was started before a fork");
  return *cuda_state.get();
}

// The calling thread's.
int current_device();
bool is_capturing(CUstream_st* stream);
// For a call that waits, or that copies from the host. It throws before anything has spoilt the capture.
void refuse_capture(CUstream_st* stream);
void wait_for(CUstream_st* stream);

// If the stream is being captured, the graph becomes an owner of what its kernels will read.
void keep_for_graph(std::shared_ptr<const void> resource, CUstream_st* stream);
// CUDA tells of a graph's end where no CUDA call is allowed. So what it owned is freed here, before more is allocated.
void release_for_ended_graphs();

// After the stream's work so far.
void download(ByteView from, std::span<std::byte> to, CUstream_st* stream);

struct Allocation {
  uintptr_t start = 0;
  size_t size = 0;
  std::optional<int> device;  // Nothing for host memory.
  bool is_managed = false;
  bool is_pinned = false;  // And kernels can read and write it at the same address.
};

Allocation find_allocation(uintptr_t address);

// A kernel's fault would end all of the process's work on the GPU. Buffers of one allocation share one look-up.
class DeviceMemoryChecker {
 public:
  explicit DeviceMemoryChecker(int device) : device_{device} {}

  // Throws unless it is the device's, or managed.
  void check(ByteView memory);
  // Throws if it is null, or starts in memory that only a GPU can reach.
  void check_host(ByteView memory);

 private:
  int device_;
  Allocation known_;
  Allocation known_host_;
};

// The whole allocation, if it `is_pinned`.
ByteView pinned_memory_around(const std::byte* place);

// Throws unless the device is current, as for the stream, and a kernel there can write the output.
void check_launch(int device, ByteView output, CUstream_st* stream);

struct ResidentFrame {
  codec::PackedFrame frame;    // With its payload on the host, without an XOR key.
  const std::byte* on_device;  // The same bytes, in a stream of frames; or null.
};

// Frames that follow on from each other, ready to be decoded on a device any number of times.
class PlannedDecode {
 public:
  virtual ~PlannedDecode() = default;

  // Only launches kernels. The device must be current.
  virtual void launch(std::byte* plain, CUstream_st* stream) const = 0;
  // Waits for the stream, and throws the first damaged frame's error.
  virtual void check(CUstream_st* stream) const = 0;
};

std::unique_ptr<PlannedDecode> plan_decode(int device, std::span<const ResidentFrame> frames);

}  // namespace streak::engine
