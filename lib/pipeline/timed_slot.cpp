#include "pipeline/timed_slot.hpp"

namespace streak::pipeline {

Report run_timed(const TimedSlots& slots, const Schedule& schedule) {
  Stopwatch watch;
  Report report{.threads = run(slots, schedule)};
  report.wall = watch.lap();
  for (const auto& slot : slots) report.stages.add(slot->times);
  return report;
}

}  // namespace streak::pipeline
