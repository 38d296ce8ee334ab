// Builds the resident engines, and checks what callers give them.
#include "engine/resident.hpp"

#include <fmt/core.h>

#include <deque>
#include <map>

#include <streak/error.hpp>

#include "engine/gpu/expander.hpp"
#include "engine/gpu/finder.hpp"
#include "engine/gpu/start.hpp"

namespace streak::engine {
namespace {

using gpu::check;

class GpuEngine final : public ResidentEngine {
 public:
  explicit GpuEngine(int device) : device_{device} { gpu::start_device(device); }

  ResidentLane lane(size_t index) override {
    while (lanes_.size() <= index) lanes_.emplace_back(device_);
    return {.finder = &lanes_[index].finder, .expander = &lanes_[index].expander};
  }

 private:
  struct Lane {
    explicit Lane(int device) : desk{device} {}

    gpu::Desk desk;
    gpu::GpuFinder finder{desk};
    gpu::GpuExpander expander{desk};
  };

  int device_;
  std::deque<Lane> lanes_;
};

// A kernel's fault would end all of the process's work on the GPU.
void check_owner(const std::byte* address, int device) {
  cudaPointerAttributes place{};
  check(cudaPointerGetAttributes(&place, address), "look up a device address");
  if (place.type == cudaMemoryTypeManaged) return;
  if (place.type != cudaMemoryTypeDevice) throw Error{"the buffer is not all in a GPU's memory"};
  if (place.device != device) {
    throw Error{fmt::format("the buffer is on device {}, but the current device is {}", place.device, device)};
  }
}

class GpuEngines final : public ResidentEngines {
 public:
  ResidentEngine& prepare(ResidentInput memory, cudaStream_t stream) override {
    const int device = gpu::current_device();
    GpuEngine& engine = engines_.try_emplace(device, device).first->second;
    if (memory.size > 0) {
      check_owner(memory.data, device);
      check_owner(memory.end() - 1, device);
    }
    check(cudaStreamSynchronize(stream), "wait for the caller's stream");
    return engine;
  }

 private:
  std::map<int, GpuEngine> engines_;
};

}  // namespace

std::unique_ptr<ResidentEngines> make_resident_engines() {
  gpu::count_devices();
  return std::make_unique<GpuEngines>();
}

std::shared_ptr<std::byte> make_resident_copy(ByteView bytes, int gpu) {
  gpu::start_device(gpu);
  const auto buffer = std::make_shared<gpu::DeviceBuffer>();
  std::byte* copy = buffer->reserve(std::max<size_t>(bytes.size(), 1));
  check(cudaMemcpy(copy, bytes.data(), bytes.size(), cudaMemcpyHostToDevice), "copy to the GPU");
  check(cudaStreamSynchronize(nullptr), "copy to the GPU");  // From ordinary memory, it has only been staged so far.
  return {buffer, copy};
}

void copy_to_host(ResidentInput from, std::span<std::byte> to) {
  check(cudaMemcpy(to.data(), from.data, from.size, cudaMemcpyDeviceToHost), "copy from the GPU");
}

}  // namespace streak::engine
