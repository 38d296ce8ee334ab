// Moves batches of work through a few steps on many threads, and keeps their order.
#pragma once

#include <optional>

#include "support/thread_pool.hpp"

namespace streak {

struct Schedule {
  size_t threads = 1;     // At most, with the caller's.
  size_t slots = 1;       // How many batches may be between `take` and `emit`. It bounds the memory.
  size_t background = 0;  // How many are left to a GPU while there is other work.
  // For short jobs: helpers that all join in at once. Any others start one by one, as there is work for them.
  size_t eager_helpers = 0;
};

// Each step is given whose memory to use: the slot's lasts from `take` to `after_emit`, and the thread's for the step.
struct Turn {
  size_t slot = 0;
  size_t thread = 0;
  size_t step = 0;  // How often `process` has been called for this batch.
};

class Job {
 public:
  struct Taken {
    uint64_t size = 0;     // In bytes, as a measure of the work.
    bool is_last = false;  // As far as is known.
  };

  virtual ~Job() = default;

  // Called once there is work for a second thread, if ever. Until then, only slot 0 and thread 0 are used.
  virtual Schedule make_schedule() = 0;
  // One at a time. Takes the input's next batch; nothing at the end.
  virtual std::optional<Taken> take(Turn turn) = 0;
  // In parallel. True if it has left work to a GPU, and must be called again.
  virtual bool process(Turn turn) = 0;
  // One at a time, in the order in which they were taken.
  virtual void emit(Turn turn) = 0;
  // In parallel. Does what `emit` could put off.
  virtual void after_emit(Turn /*turn*/) noexcept {}
  // Makes a `take` that waits for input throw.
  virtual void interrupt() noexcept {}
};

// Less work than this is done before a new thread has started, so a job of up to this size starts none.
inline constexpr uint64_t bytes_worth_a_thread = uint64_t{1} << 20;

// Runs until the input ends, and returns the number of threads used. If steps throw, the earliest batch's exception is
// thrown again here, once every batch before it has been emitted, and no later one. The calling thread calls
// `poll` before it processes or emits a batch.
size_t run(Job& job, ThreadPool& pool, void (*poll)() = nullptr);

}  // namespace streak
