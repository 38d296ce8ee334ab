// The one pipeline: moves frames through four steps on many threads, and keeps their order.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>

namespace streak::pipeline {

// The buffers and the state of one frame under way. Used again and again, so the number of slots bounds the memory.
class Slot {
 public:
  virtual ~Slot() = default;

  // One slot at a time. Takes the input's next frame, and returns its plain size; nothing at the end.
  virtual std::optional<uint64_t> take() = 0;
  // In parallel. Hands the frame to the engine.
  virtual void start() = 0;
  // In parallel. Gets it back, waiting if need be.
  virtual void finish() = 0;
  // One slot at a time, in the order in which they were taken.
  virtual void emit() = 0;
};

struct Schedule {
  size_t threads = 1;     // At most, with the caller's.
  size_t background = 0;  // Started frames that are left to the engine while there is other work.
  // Makes a waiting `take` throw.
  std::function<void()> interrupt_input;
};

// Runs until the input ends, and returns the number of threads used. If steps throw, the earliest frame's exception is
// thrown again here, once every frame before it has been emitted, and no later one.
size_t run(std::span<Slot* const> slots, const Schedule& schedule);

}  // namespace streak::pipeline
