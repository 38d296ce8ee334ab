#include "pipeline/lane_slot.hpp"

namespace streak::pipeline {

void LaneSlot::start_expanding(const Runs& runs, std::span<std::byte> plain) const {
  std::ranges::copy(runs.head, plain.begin());
  std::ranges::copy(runs.tail, plain.last(runs.tail.size()).begin());
  lane->start_expanding(runs.list, runs.layout().items(plain));
}

Report run_on_lanes(engine::Engine& engine, io::Source& source, size_t threads, const MakeSlot& make_slot) {
  Stopwatch watch;
  std::vector<std::unique_ptr<LaneSlot>> slots;
  std::vector<Slot*> pointers;
  pointers.reserve(engine.lanes.size());
  for (const auto& lane : engine.lanes) pointers.push_back(slots.emplace_back(make_slot(*lane)).get());

  Report report{.engine = engine.name, .engine_detail = engine.detail};
  try {
    report.threads =
        run(pointers,
            {.threads = threads, .background = engine.background, .interrupt_input = [&] { source.interrupt(); }});
  } catch (...) {
    for (const auto& lane : engine.lanes) lane->abandon();  // While the memory that they work on is still there.
    throw;
  }
  report.wall = watch.lap();
  for (const auto& slot : slots) {
    report.stages.add(slot->times);
    report.stages.add(slot->lane->take_gpu_times());
  }
  return report;
}

}  // namespace streak::pipeline
