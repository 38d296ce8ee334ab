#pragma once

#include "pipeline/report.hpp"
#include "pipeline/scheduler.hpp"

namespace streak::pipeline {

class TimedSlot : public Slot {
 public:
  StageTimes times;
};

using TimedSlots = std::vector<std::unique_ptr<TimedSlot>>;

// The report has the threads and the times.
Report run_timed(const TimedSlots& slots, const Schedule& schedule);

}  // namespace streak::pipeline
