// Starts CUDA and builds the gpu engine, or says why that cannot be done.
#include "engine/engine.hpp"

#include <fmt/core.h>

#include <streak/error.hpp>

#include "engine/gpu/lane.hpp"

namespace streak::engine {
namespace {

constexpr size_t max_pinned_bytes = 128 * MiB;

// One frame on each of the three queues.
constexpr size_t background_frames = 3;

[[noreturn]] void unusable(std::string_view reason) { throw Error{fmt::format("cannot use the GPU: {}", reason)}; }

std::string version_text(int version) { return fmt::format("{}.{}", version / 1000, version % 1000 / 10); }

int count_devices() {
  int driver = 0;
  gpu::check(cudaDriverGetVersion(&driver), "use the GPU");
  if (driver == 0) unusable("no NVIDIA driver is installed");
  int devices = 0;
  const cudaError_t status = cudaGetDeviceCount(&devices);
  if (status == cudaErrorNoDevice) unusable("the driver finds no device");
  if (status == cudaErrorInsufficientDriver) {
    unusable(fmt::format("the driver is for CUDA {}, and this streak needs {}", version_text(driver),
                         version_text(CUDART_VERSION)));
  }
  gpu::check(status, "use the GPU");
  return devices;
}

// Returns the card's name.
std::string start_device(int device) {
  if (const int devices = count_devices(); device >= devices) {
    unusable(fmt::format("there is no device {}; the last is {}", device, devices - 1));
  }
  gpu::check(cudaSetDevice(device), "use the GPU");
  cudaDeviceProp card{};
  gpu::check(cudaGetDeviceProperties(&card, device), "use the GPU");
  const cudaError_t status = gpu::load_kernels();
  if (status == cudaErrorNoKernelImageForDevice) {
    unusable(
        fmt::format("this streak was built without kernels for the {} (sm_{}{})", card.name, card.major, card.minor));
  }
  gpu::check(status, "use the GPU");
  return card.name;
}

}  // namespace

const bool gpu_engine_built = true;

Engine make_gpu_engine(size_t threads, int gpu) {
  const std::string card_name = start_device(gpu);
  const size_t lanes =
      std::min(threads + threads / 2 + background_frames, max_pinned_bytes / gpu::GpuLane::pinned_bytes);
  const auto card = std::make_shared<gpu::Card>(gpu, lanes);
  Engine engine{.name = "gpu", .piece_bytes = gpu::Dock::room_bytes, .background = background_frames};
  size_t device_bytes = 0;
  for (size_t index = 0; index < lanes; ++index) {
    auto lane = std::make_unique<gpu::GpuLane>(card, index);
    device_bytes += lane->device_bytes();
    engine.lanes.push_back(std::move(lane));
  }
  engine.detail =
      fmt::format("{}, {} MiB pinned, {} MiB on the device", card_name, card->pinned_bytes() / MiB, device_bytes / MiB);
  return engine;
}

}  // namespace streak::engine
