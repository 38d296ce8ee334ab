#include "pipeline/lane_slot.hpp"

namespace streak::pipeline {

void LaneSlot::start_expanding(const Runs& runs, std::span<std::byte> plain) const {
  std::ranges::copy(runs.head, plain.begin());
  std::ranges::copy(runs.tail, plain.last(runs.tail.size()).begin());
  lane->start_expanding(runs.list, runs.layout().items(plain));
}

Report run_on_lanes(engine::Engine& engine, io::Source& source, size_t threads, const MakeSlot& make_slot) {
  TimedSlots slots;
  for (const auto& lane : engine.lanes) slots.push_back(make_slot(*lane));
  Report report = run_timed(
      slots, {.threads = threads, .background = engine.background, .interrupt_input = [&] { source.interrupt(); }});
  report.engine = engine.name;
  report.engine_detail = engine.detail;
  for (const auto& lane : engine.lanes) report.stages.add(lane->take_gpu_times());
  return report;
}

}  // namespace streak::pipeline
