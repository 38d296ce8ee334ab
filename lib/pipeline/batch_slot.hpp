// What the two resident directions share: the size of batches, a slot on each lane, and the report.
#pragma once

#include "pipeline/resident_job.hpp"
#include "pipeline/timed_slot.hpp"

namespace streak::pipeline {

// The plain bytes at which a batch is full. Batches shrink towards the end, so that all threads finish together.
uint64_t batch_bytes(uint64_t bytes_left, size_t threads);

using MakeBatchSlot = std::function<std::unique_ptr<TimedSlot>(engine::ResidentLane)>;

// For about that many frames. The report lacks the sizes.
Report run_batches(engine::ResidentEngine& engine, Crew& crew, size_t threads, uint64_t frames,
                   const MakeBatchSlot& make_slot);

}  // namespace streak::pipeline
