#pragma once

#include <mutex>

#include "engine/engine.hpp"
#include "engine/gpu/resources.hpp"

namespace streak::engine::gpu {

// One frame's work on one stream.
class Step {
 public:
  // Calls `enqueue(stream)` between two timed events.
  template <class Enqueue>
  void queue(cudaStream_t stream, const Enqueue& enqueue) {
    check(cudaEventRecord(begin_.get(), stream), "order work on the GPU");
    enqueue(stream);
    check(cudaEventRecord(end_.get(), stream), "order work on the GPU");
  }

  void wait() const { check(cudaEventSynchronize(end_.get()), "finish a frame on the GPU"); }

  // Only once it has ended.
  Seconds duration() const {
    float milliseconds = 0;
    check(cudaEventElapsedTime(&milliseconds, begin_.get(), end_.get()), "time the GPU");
    return std::chrono::duration<float, std::milli>{milliseconds};
  }

 private:
  friend class Queue;

  Event begin_ = make_event();
  Event end_ = make_event();
};

// A stream that serves one unit of the GPU for all lanes. Frames pass in order, so the oldest is always the first to be
// ready; with a stream for each lane, they would share the bus and all be late.
class Queue {
 public:
  // Calls `enqueue(stream)` as `step`, which begins once `after`, if any, has ended.
  template <class Enqueue>
  void add(Step& step, const Step* after, const Enqueue& enqueue) {
    const std::scoped_lock lock{mutex_};  // So that no other frame's work comes between the two events.
    if (after) check(cudaStreamWaitEvent(stream_.get(), after->end_.get()), "order work on the GPU");
    step.queue(stream_.get(), enqueue);
  }

  void drain() const noexcept { std::ignore = cudaStreamSynchronize(stream_.get()); }

 private:
  Stream stream_ = make_stream();
  std::mutex mutex_;
};

}  // namespace streak::engine::gpu
