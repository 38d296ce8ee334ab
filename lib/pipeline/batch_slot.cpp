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
  Stopwatch watch;
  std::vector<std::unique_ptr<BatchSlot>> slots;
  std::vector<Slot*> pointers(std::clamp<uint64_t>(frames, 1, std::min(2 * threads, max_lanes)));
  for (Slot*& pointer : pointers) pointer = slots.emplace_back(make_slot(engine.lane(slots.size()))).get();

  Report report{.engine = "resident"};
  try {
    const Schedule schedule{
        .threads = threads, .background = threads / 3 + 1, .interrupt_input = [] {}, .warm_crew = &crew};
    report.threads = run(pointers, schedule);
  } catch (...) {
    for (const auto& slot : slots) slot->abandon();  // The caller may free its memory next.
    throw;
  }
  report.wall = watch.lap();
  for (const auto& slot : slots) report.stages.add(slot->times);
  return report;
}

}  // namespace streak::pipeline
