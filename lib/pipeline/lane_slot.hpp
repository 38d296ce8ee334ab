// What the routes share: a slot on each lane of the engine, and the report.
#pragma once

#include "io/source.hpp"
#include "pipeline/timed_slot.hpp"

namespace streak::pipeline {

class LaneSlot : public TimedSlot {
 public:
  explicit LaneSlot(engine::Lane& slot_lane) : lane{&slot_lane} {}

  void abandon() noexcept final { lane->abandon(); }
  // Puts the head and the tail into `plain`, and leaves the items between them to the lane.
  void start_expanding(const Runs& runs, std::span<std::byte> plain) const;

  engine::Lane* lane;
};

using MakeSlot = std::function<std::unique_ptr<LaneSlot>(engine::Lane&)>;

// The report lacks the sizes.
Report run_on_lanes(engine::Engine& engine, io::Source& source, size_t threads, const MakeSlot& make_slot);

}  // namespace streak::pipeline
