// What the host must know to have a GPU unpack the `linked` coding.
#pragma once

#include <optional>

#include "codec/linked/preamble.hpp"
#include "codec/packed_frame.hpp"

namespace streak::codec::linked {

// A run as a GPU keeps it.
struct alignas(8) TaggedRun {
  // The top bit, so that adding it turns the edge.
  static constexpr uint32_t goes_left = 1U << 31;

  constexpr uint32_t label() const { return tag % goes_left; }

  uint32_t end;  // In items.
  uint32_t tag;  // The label, and whether the run's edge last went left.
};

// A block codes a span of up to so many lanes.
inline constexpr uint32_t most_span_lanes = 128;

// A block resolves so many runs.
inline constexpr uint32_t tile_runs = 4 * lane_runs;
constexpr uint32_t tile_count(uint32_t runs) { return (runs + tile_runs - 1) / tile_runs; }

// What a frame's tiles add up.
struct alignas(16) UnpackTotals {
  constexpr bool is_intact() const { return check == 0 && faults == 0; }

  uint64_t check;  // Less the one that the frame states.
  uint32_t faults;
  uint32_t tiles_begun;
};

// A frame's device memory.
struct UnpackMemory {
  static constexpr size_t bytes_for(uint32_t runs, uint32_t labels, size_t width) {
    const size_t run_bytes = sizeof(TaggedRun) + sizeof(uint32_t);
    return tile_count(runs) * (tile_runs * run_bytes + sizeof(uint64_t) + sizeof(uint32_t)) + lane_count(runs) +
           labels * (width + sizeof(uint64_t)) + 10 * Scratch::alignment;
  }

  constexpr UnpackMemory(Scratch scratch, uint32_t run_count, uint32_t labels, size_t width)
      : totals{scratch.take<UnpackTotals>(1)},
        runs{scratch.take<TaggedRun>(size_t{tile_count(run_count)} * tile_runs + 2 * margin) + margin},
        tags{scratch.take<uint32_t>(size_t{tile_count(run_count)} * tile_runs)},
        is_lane_intact{scratch.take<bool>(lane_count(run_count))},
        tile_sums{scratch.take<uint64_t>(tile_count(run_count))},
        tile_steps{scratch.take<uint32_t>(tile_count(run_count))},
        keys{scratch.take<uint64_t>(labels)},
        palette{scratch.take<std::byte>(labels * width)} {}

  // A lane's tokens lie where its tags will, and its numbers where its runs will.
  constexpr uint32_t* tokens_of(uint32_t lane) const { return tags + size_t{lane} * lane_runs; }
  STREAK_HOST_DEVICE NumberLists numbers_of(uint32_t lane) const {
    static_assert(NumberLists::words_for(1) * sizeof(uint32_t) == sizeof(TaggedRun));
    return {reinterpret_cast<uint32_t*>(runs + size_t{lane} * lane_runs), lane_runs};
  }

  static constexpr size_t margin = Scratch::alignment / sizeof(TaggedRun);

  UnpackTotals* totals;
  TaggedRun* runs;  // Whole tiles of them, with `margin` more on either side.
  uint32_t* tags;
  bool* is_lane_intact;
  uint64_t* tile_sums;
  uint32_t* tile_steps;
  uint64_t* keys;
  std::byte* palette;  // Each label's value.
};

// Nothing if the frame has another coding, or its outline is damaged.
std::optional<Outline> outline_of(const PackedFrame& frame);

}  // namespace streak::codec::linked
