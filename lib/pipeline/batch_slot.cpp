#include "pipeline/batch_slot.hpp"

namespace streak::pipeline {
namespace {

// Each pins memory.
constexpr size_t max_lanes = 64;

}  // namespace

uint64_t batch_bytes(uint64_t bytes_left, size_t threads) {
  return std::min<uint64_t>(bytes_left / (2 * threads), engine::max_batch_bytes);
}

Report run_batches(engine::ResidentEngine& engine, Crew& crew, size_t threads, uint64_t frames,
                   const MakeBatchSlot& make_slot) {
  const size_t lanes = std::clamp<uint64_t>(frames, 1, std::min(2 * threads, max_lanes));
  TimedSlots slots;
  while (slots.size() < lanes) slots.push_back(make_slot(engine.lane(slots.size())));
  Report report = run_timed(slots, {.threads = threads, .background = threads / 3 + 1, .warm_crew = &crew});
  report.engine = "resident";
  return report;
}

}  // namespace streak::pipeline
