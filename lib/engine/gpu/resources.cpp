#include "engine/gpu/resources.hpp"

#include <fmt/core.h>

#include <functional>

#include <streak/error.hpp>

namespace streak::engine::gpu {

void check(cudaError_t status, std::string_view action) {
  if (status == cudaSuccess) return;
  std::ignore = cudaGetLastError();  // Or the caller's next check would find it again.
  throw Error{fmt::format("cannot {}: {}", action, cudaGetErrorString(status))};
}

int current_device() {
  int device = 0;
  check(cudaGetDevice(&device), "ask for the current GPU");
  return device;
}

void select_device(int device) { check(cudaSetDevice(device), "select the GPU"); }

bool starts_in(ByteView memory, ByteView bytes) {
  const std::less<> before;
  return !before(bytes.data(), memory.data()) && before(bytes.data(), memory.data() + memory.size());
}

Stream make_stream() {
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "create a CUDA stream");
  return Stream{stream};
}

Event make_event(unsigned flags) {
  cudaEvent_t event = nullptr;
  check(cudaEventCreateWithFlags(&event, flags), "create a CUDA event");
  return Event{event};
}

std::byte* DeviceBuffer::reserve(size_t size) {
  if (!memory_ || size > capacity_) {
    memory_.reset();
    capacity_ = size + size / 16;  // With some to spare: growing waits for the whole device.
    void* memory = nullptr;
    check(cudaMalloc(&memory, capacity_), "allocate GPU memory");
    memory_.reset(memory);
  }
  return static_cast<std::byte*>(memory_.get());
}

void launch(Kernel kernel, const DeviceFrame& frame, DeviceBuffer& temp, cudaStream_t stream) {
  size_t temp_bytes = 0;
  check(kernel(nullptr, temp_bytes, frame, nullptr), "size a kernel's scratch memory");
  check(kernel(temp.reserve(std::max(temp_bytes, usual_temp_bytes)), temp_bytes, frame, stream), "launch a kernel");
}

size_t runs_found(int64_t result) {
  if (result < 1) throw Error{"the GPU found no runs in a frame"};
  return static_cast<size_t>(result);
}

void check_items_made(int64_t result, int64_t expected) {
  if (result != expected) throw Error{"the GPU made the wrong number of items"};
}

PinnedMemory::PinnedMemory(size_t size) : bytes_{buffer_.reserve_whole(size)} {
  check(cudaHostRegister(bytes_.data(), size, cudaHostRegisterDefault), "pin host memory for the GPU");
  registration_.reset(bytes_.data());
  check(cudaHostGetDevicePointer(reinterpret_cast<void**>(&device_view_), bytes_.data(), 0),
        "map host memory for the GPU");
}

}  // namespace streak::engine::gpu
