// Builds the gpu engine.
#include "engine/engine.hpp"

#include <fmt/core.h>

#include "engine/gpu/lane.hpp"
#include "engine/gpu/start.hpp"

namespace streak::engine {
namespace {

constexpr size_t max_pinned_bytes = 128 * MiB;

// One frame on each of the three queues.
constexpr size_t background_frames = 3;

}  // namespace

const bool gpu_engine_built = true;

Engine make_gpu_engine(size_t threads, int gpu) {
  const std::string card_name = gpu::start_device(gpu);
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
