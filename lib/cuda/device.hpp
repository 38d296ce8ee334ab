// The part of the CUDA runtime that any build can call. All throw the reason if CUDA cannot be used.
//
// The namespace is named for the runtime's library, since `cuda` is that of CUDA's own C++ library.
#pragma once

#include <memory>
#include <optional>
#include <utility>

#include "support/bytes.hpp"
#include "support/error.hpp"
#include "support/fork.hpp"

struct CUstream_st;

namespace streak::cudart {

// For the stand-ins of a build without the toolkit.
[[noreturn]] inline void absent() { fail(ErrorCode::gpu, "cannot use the GPU: this streak was built without CUDA"); }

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
// CUDA reports a graph's end where no CUDA call is allowed. So what it owned is freed here, before more is allocated.
void release_for_ended_graphs();

// In the stream's order, between any two kinds of memory. Host memory that is not pinned is free on return. It refuses
// a stream that is being captured.
void copy_async(void* to, const void* from, size_t size, CUstream_st* stream);
void copy_and_wait(void* to, const void* from, size_t size, CUstream_st* stream);

struct Allocation {
  uintptr_t start = 0;
  size_t size = 0;
  uint64_t id = 0;            // No other allocation of the process ever has the same.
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

// The whole allocation, if it `is_pinned`. The device must be current.
ByteView pinned_memory_around(const std::byte* place);

// Remembers the last answer of `pinned_memory_around`, so that the buffers of one allocation share one look-up.
class PinnedLookup {
 public:
  // The pinned allocation that holds all of the bytes, or nothing.
  template <class LookUp>
  ByteView allocation_of(ByteView bytes, const LookUp& look_up) {
    if (bytes.empty()) return {};
    if (bytes.data() != std::exchange(last_asked_, bytes.data()) && !lies_within(bytes, allocation_))
      allocation_ = look_up(bytes.data());
    return lies_within(bytes, allocation_) ? allocation_ : ByteView{};
  }

 private:
  const std::byte* last_asked_ = nullptr;
  ByteView allocation_;
};

// Throws unless the device is current, as for the stream, and a kernel there can write the output.
void check_device_and_output(int device, ByteView output, CUstream_st* stream);

}  // namespace streak::cudart
