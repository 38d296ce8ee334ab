// The gpu engine's work on resident items: those that lie in the GPU's own memory, so that only runs cross the bus.
//
// The GPU is done with a frame sooner than it can be told of one. So these lanes take frames in batches.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "frame/buffer.hpp"

struct CUstream_st;

namespace streak::engine {

// Bytes in the GPU's memory. The host must not touch them.
template <class Byte>
struct Resident {
  Byte* data = nullptr;
  size_t size = 0;

  Byte* end() const { return data + size; }
  Resident part(size_t at, size_t part_size) const { return {data + at, part_size}; }
};

using ResidentInput = Resident<const std::byte>;
using ResidentOutput = Resident<std::byte>;

// A batch is full at either limit.
inline constexpr size_t max_batch_bytes = 32 * MiB;
inline constexpr size_t max_batch_frames = max_batch_bytes / grid_bytes;

struct Search {
  ResidentInput items;  // At least one.
  size_t width = 1;
  size_t capacity = 0;
};

// Carries one batch at a time out of the GPU's memory. It may pass from thread to thread between calls.
class Finder {
 public:
  virtual ~Finder() = default;

  // Small parts of a batch, no more than detection looks at. Each `start` goes on in the background.
  virtual void start_gathering(std::span<const ResidentInput> parts) = 0;
  // They last until the next batch.
  virtual std::span<const ByteView> finish_gathering() = 0;

  // The searches lie in order, and do not overlap.
  virtual void start_finding(std::span<const Search> batch) = 0;
  // Once they are found, since only then is their number known.
  virtual void start_fetching_runs() = 0;
  // The runs of each search in turn; nothing if there are more than its capacity. They last until the next search.
  virtual std::optional<RunList> next_runs() = 0;
  // The same for a search outside the batch, which it does not disturb.
  virtual std::optional<RunList> find(const Search& search) = 0;

  virtual ByteView download(ResidentInput bytes, Buffer& room) = 0;

  // Waits out work that will never be finished.
  virtual void abandon() noexcept = 0;
};

// Carries one batch at a time into the GPU's memory, likewise.
class Expander {
 public:
  virtual ~Expander() = default;

  // Will fill `target` with the frame's bytes from `start` on. The frame's memory is free again on return.
  virtual void add(const Frame& frame, uint64_t start, ResidentOutput target) = 0;
  // After the batch's last frame. The work goes on in the background.
  virtual void start_expanding() = 0;
  virtual void finish_expanding() = 0;

  virtual void abandon() noexcept = 0;
};

struct ResidentLane {
  Finder* finder;
  Expander* expander;
};

class ResidentEngine {
 public:
  virtual ~ResidentEngine() = default;

  // Made when first asked for, and kept.
  virtual ResidentLane lane(size_t index) = 0;
};

// An engine for each GPU that is used.
class ResidentEngines {
 public:
  virtual ~ResidentEngines() = default;

  // That of the calling thread's current device, once `stream` has done its work so far. Throws unless `memory` is
  // that device's.
  virtual ResidentEngine& prepare(ResidentInput memory, CUstream_st* stream) = 0;
};

// Starts CUDA, or throws the reason why it cannot.
std::unique_ptr<ResidentEngines> make_resident_engines();

// A copy of some bytes in the memory of a GPU, which it makes the calling thread's current device.
std::shared_ptr<std::byte> make_resident_copy(ByteView bytes, int gpu);
void copy_to_host(ResidentInput from, std::span<std::byte> to);

}  // namespace streak::engine
