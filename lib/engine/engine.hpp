// Engines find and expand runs. All of them give the same results.
#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "frame/buffer.hpp"

namespace streak::engine {

using Seconds = std::chrono::duration<double>;

struct GpuTimes {
  Seconds upload{};
  Seconds kernels{};
  Seconds download{};
};

// Carries one frame at a time through an engine, and may pass from thread to thread between calls. Work may go on in
// the background from a `start` to its `finish`, and the memory that it was given must stay until then.
class Lane {
 public:
  virtual ~Lane() = default;

  // Then `size` bytes of items follow, at least one item, in pieces as `Engine::piece_bytes` says.
  virtual void start_finding(size_t width, size_t size, size_t capacity) = 0;
  // The best place to make the next piece in: room for whole items.
  virtual std::span<std::byte> piece_room() = 0;
  // False if the frame is dense already, and the rest need not be sent.
  virtual bool add_items(ByteView items) = 0;
  // The runs, in `run_buffer`; nothing if there are more than `capacity`.
  virtual std::optional<RunList> finish_finding() = 0;

  // The runs cover `items` exactly, and none is empty.
  virtual void start_expanding(const RunList& runs, std::span<std::byte> items) = 0;
  virtual void finish_expanding() = 0;

  // Waits out work that will never be finished.
  virtual void abandon() noexcept {}

  // What a GPU has done for this lane since the last call.
  virtual GpuTimes take_gpu_times() { return {}; }

  // The memory that this lane works from fastest.
  Buffer plain_buffer;
  Buffer run_buffer;
};

struct Engine {
  std::string name;
  std::string detail;  // The instruction set, or the card and the memory held.
  std::vector<std::shared_ptr<Lane>> lanes;
  // If not 0, items may come in pieces, and this size stays in the cache. Outside `plain_buffer`, each is free again
  // on return.
  // If 0, they must come all at once.
  size_t piece_bytes = 0;
  size_t background = 0;  // How many started frames it takes to keep the engine busy while no thread attends to it.
};

// Each makes enough lanes to keep `threads` busy.
Engine make_reference_engine(size_t threads);
Engine make_cpu_engine(size_t threads);
// Starts CUDA, or throws the reason why it cannot.
Engine make_gpu_engine(size_t threads, int gpu);

extern const bool gpu_engine_built;

}  // namespace streak::engine
