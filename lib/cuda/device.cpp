#include "cuda/device.hpp"

namespace streak::cudart {
namespace {

[[noreturn]] void refuse_buffer() { fail(ErrorCode::invalid_argument, "the buffer is not all in a GPU's memory"); }

}  // namespace

void DeviceMemoryChecker::check(ByteView memory) {
  const auto first = reinterpret_cast<uintptr_t>(memory.data());
  if (memory.size() > UINTPTR_MAX - first) refuse_buffer();
  // Neighbouring allocations may be one buffer to the caller.
  for (uintptr_t place = first; place < first + memory.size(); place = known_.start + known_.size) {
    if (place - known_.start < known_.size) continue;
    const Allocation found = find_allocation(place);
    if (!found.device && !found.is_managed) refuse_buffer();
    if (found.device && !found.is_managed && *found.device != device_) {
      fail(ErrorCode::invalid_argument, "the buffer is on device {}, but the current device is {}", *found.device,
           device_);
    }
    known_ = found;
  }
}

void DeviceMemoryChecker::check_host(ByteView memory) {
  const auto first = reinterpret_cast<uintptr_t>(memory.data());
  if (memory.empty() || first - known_host_.start < known_host_.size) return;
  const Allocation found = find_allocation(first);
  if (first == 0 || (found.device && !found.is_managed)) {
    fail(ErrorCode::invalid_argument, "the encoded bytes are not in the host's memory");
  }
  known_host_ = found;
}

ByteView pinned_memory_around(const std::byte* place) {
  const auto address = reinterpret_cast<uintptr_t>(place);
  const Allocation found = find_allocation(address);
  return found.is_pinned ? ByteView{place - (address - found.start), found.size} : ByteView{};
}

void refuse_capture(CUstream_st* stream) {
  if (is_capturing(stream))
    fail(ErrorCode::invalid_argument, "this call cannot be captured in a CUDA graph, since it needs the host");
}

void copy_and_wait(void* to, const void* from, size_t size, CUstream_st* stream) {
  copy_async(to, from, size, stream);
  wait_for(stream);
}

void check_device_and_output(int device, ByteView output, CUstream_st* stream) {
  if (const int current = current_device(); current != device) {
    fail(ErrorCode::invalid_argument, "it lies on device {}, but the current device is {}", device, current);
  }
  // Memory that a graph allocates is not there until it is launched.
  if (!is_capturing(stream)) DeviceMemoryChecker{device}.check(output);
}

}  // namespace streak::cudart
