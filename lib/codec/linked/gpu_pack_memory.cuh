// What the steps that pack a frame on a GPU leave for each other.
#pragma once

#include "codec/linked/pointer_jumping.cuh"
#include "codec/linked/writer.hpp"

namespace streak::codec::linked {

// A run's match, in one word. A root has its label in place of a parent, once that is known.
struct PackedMatch {
  static constexpr PackedMatch of(Kind kind, uint32_t parent) { return {parent << 3 | static_cast<uint32_t>(kind)}; }
  constexpr Kind kind() const { return static_cast<Kind>(word & 7); }
  constexpr uint32_t parent() const { return word >> 3; }

  uint32_t word;
};

struct alignas(8) Root {
  uint32_t run;
  uint32_t word;  // The first of its value; and later, its value's bucket.
};

// The bits below one.
constexpr uint32_t below(uint32_t bits, uint32_t bit) { return bits & ((1U << bit) - 1); }

// It starts as zeros.
struct alignas(8) PackTotals {
  uint64_t check;  // Without the head and the tail.
  uint32_t roots;
  uint32_t single_runs;  // These two are as in LengthCounts.
  uint32_t regular_runs;
  uint32_t runs_directed;  // Those that warps have taken, to find their edges' directions.
  uint32_t label_count;    // 0 if the frame is not to be packed after all.
  bool has_repeats;
  Outline outline;
  ByTableAndSymbol<uint32_t> counts;
};

struct PackMemory {
  // Runs are matched in groups of a warp's size.
  static constexpr uint32_t group_count(uint32_t runs) {
    return lane_count(runs) * (lane_runs / ThreadBlock::warp_size);
  }

  static constexpr size_t bytes_for(uint32_t runs) {
    const size_t for_matches =
        group_count(runs) * (ThreadBlock::warp_size * (sizeof(PackedMatch) + sizeof(TagLink)) + sizeof(uint32_t));
    return sizeof(PackTotals) + LaneSymbols::bytes_for(runs) + runs + 8 * Scratch::alignment +
           max_of(for_matches, LaneBytes::bytes_for(runs) + repeat_scratch_bytes(runs));
  }

  __device__ PackMemory(Scratch scratch, uint32_t runs)
      : totals{scratch.take<PackTotals>(1)},
        symbols{scratch, runs},
        first_runs{scratch.take<uint32_t>(runs / 4)},
        rest{scratch},
        lanes{rest, runs},
        matches{scratch.take<PackedMatch>(size_t{lane_count(runs)} * lane_runs)},
        directions{scratch.take<TagLink>(size_t{lane_count(runs)} * lane_runs)},
        expected_after{scratch.take<uint32_t>(group_count(runs))} {}

  // In no order.
  __device__ Root* roots() const { return reinterpret_cast<Root*>(symbols.numbers); }

  PackTotals* totals;
  // Before the numbers, their memory holds a list of the roots, and what labels them. After them, it holds the payload.
  LaneSymbols symbols;
  uint32_t* first_runs;  // Of each label.

  // These two take the place of the three after them.
  Scratch rest;
  LaneBytes lanes;

  PackedMatch* matches;
  TagLink* directions;       // 1 for an edge that last went left.
  uint32_t* expected_after;  // Each group: the run after its last parent, or 0 if it has none.
};

}  // namespace streak::codec::linked
