// A worker's way to the GPU: one stream, and the memory that its encoder and its decoder share.
#pragma once

#include <mutex>
#include <vector>

#include "cuda/gpu/runtime.hpp"
#include "engine/gpu/kernels.hpp"
#include "engine/timer.hpp"

namespace streak::engine::gpu {

// When the streams of one engine had work of each stage under way. They overlap, so their times cannot be added.
class Timeline {
 public:
  Timeline();

  // From any thread, once `end` has happened.
  void add(Stage stage, cudaEvent_t begin, cudaEvent_t end);
  // For how long at least one stream had, since the last call.
  StageTimes take_times();

 private:
  struct Interval {
    Seconds begin;
    Seconds end;
    Stage stage;
  };

  cudart::Event origin_ = cudart::make_event();
  std::mutex mutex_;
  std::vector<Interval> intervals_;
};

class Queue {
 public:
  // Pins both.
  Queue(size_t exchange_bytes, size_t staging_bytes, Timeline& timeline);
  Queue(const Queue&) = delete;
  Queue& operator=(const Queue&) = delete;
  ~Queue() { drain(); }

  const CardLimits& card() const { return card_; }
  const cudart::PinnedMemory& pinned() const { return pinned_; }
  // For jobs, payloads and runs.
  std::span<std::byte> pinned_exchange() const { return pinned_.bytes().first(exchange_bytes_); }
  // For plain bytes.
  std::span<std::byte> pinned_staging() const { return pinned_.bytes().subspan(exchange_bytes_); }

  void copy(Stage stage, std::byte* to, ByteView from);
  // To ordinary memory, by way of some that is pinned. It waits.
  void download(const std::byte* from, std::span<std::byte> to, std::span<std::byte> bounce_buffer);
  // `kernels(stream)` returns a cudaError_t.
  template <class Kernels>
  void launch(const Kernels& kernels) {
    timed(Stage::kernels, [&] { cudart::check(kernels(stream()), "launch a kernel"); });
  }
  void wait();
  void drain() noexcept;

  cudart::DeviceBuffer scratch;
  cudart::DeviceBuffer device_staging;  // For the plain bytes of a batch on the host, or for its joined payloads.

  bool is_timed = false;

 private:
  struct TimedWork {
    Stage stage = Stage::kernels;
    cudart::Event begin = cudart::make_event();
    cudart::Event end = cudart::make_event();
  };

  cudaStream_t stream() const { return stream_.get(); }

  template <class Enqueue>
  void timed(Stage stage, const Enqueue& enqueue) {
    cudaEvent_t end = is_timed ? begin_timing(stage) : nullptr;
    enqueue();
    if (end != nullptr) cudart::check(cudaEventRecord(end, stream()), "time the GPU");
  }
  // Returns the event for its end.
  cudaEvent_t begin_timing(Stage stage);

  size_t exchange_bytes_;
  cudart::PinnedMemory pinned_;
  cudart::Stream stream_ = cudart::make_stream();
  CardLimits card_;
  Timeline* timeline_;
  std::vector<TimedWork> timed_;
  size_t timed_count_ = 0;  // Since the last wait.
};

}  // namespace streak::engine::gpu
