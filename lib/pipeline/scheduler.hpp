// The one pipeline: moves frames through a few steps on many threads, and keeps their order.
#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "pipeline/crew.hpp"

namespace streak::pipeline {

// The buffers and the state of one frame under way. Used again and again, so the number of slots bounds the memory.
class Slot {
 public:
  virtual ~Slot() = default;

  // One slot at a time. Takes the input's next frame, and returns its plain size; nothing at the end.
  virtual std::optional<uint64_t> take() = 0;
  // In parallel. Hands the frame to the engine.
  virtual void start() = 0;
  // In parallel. True if it has handed the engine a further step, and should be left to it again.
  virtual bool go_on() { return false; }
  // In parallel. Gets it back, waiting if need be.
  virtual void finish() = 0;
  // One slot at a time, in the order in which they were taken.
  virtual void emit() = 0;
  // In parallel. Does what `emit` could put off.
  virtual void settle() noexcept {}
  // Once a run has failed, and before its memory goes. Waits out work that will never be finished.
  virtual void abandon() noexcept {}
};

struct Schedule {
  size_t threads = 1;     // At most, with the caller's.
  size_t background = 0;  // Started frames that are left to the engine while there is other work.
  // Makes a waiting `take` throw.
  std::function<void()> interrupt_input = [] {};
  // For short jobs whose `take` never waits: threads that all join in at once. Else they start one by one, as needed.
  Crew* warm_crew = nullptr;
};

// Runs until the input ends, and returns the number of threads used. If steps throw, the earliest frame's exception is
// thrown again here, once every frame before it has been emitted, and no later one.
size_t run(std::span<Slot* const> slots, const Schedule& schedule);

template <class Kind>
size_t run(const std::vector<std::unique_ptr<Kind>>& slots, const Schedule& schedule) {
  std::vector<Slot*> pointers(slots.size());
  std::ranges::transform(slots, pointers.begin(), [](const auto& slot) { return slot.get(); });
  return run(pointers, schedule);
}

}  // namespace streak::pipeline
