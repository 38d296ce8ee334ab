// The host's loops over a frame's runs. Each runs as compiled for this processor.
#pragma once

#include "codec/linked/reader.hpp"
#include "codec/linked/writer.hpp"
#include "codec/packed_frame.hpp"
#include "codec/palette.hpp"

namespace streak::codec::linked {

// A number for each run of a lane. A whole vector can be stored at any of them, or after the last.
using LaneArray = std::array<int32_t, lane_runs + 16>;

constexpr size_t tokenise_scratch_bytes(uint32_t runs) {
  return (runs + size_t{1}) * sizeof(int32_t) + Scratch::alignment + repeat_scratch_bytes(trial_runs);
}

// Turns runs into tokens, contexts and numbers. Returns the number of roots; nothing unless it `has_few_roots`,
// or if it `starts_with_repeats`.
std::optional<uint32_t> tokenise(const LabelledRuns& runs, uint32_t stride, const LaneSymbols& symbols,
                                 Scratch scratch);

// The same as `lanes.encode` for each.
void encode_lanes(const LaneWriter& lanes);

constexpr size_t write_scratch_bytes(uint32_t runs) {
  return LaneBytes::bytes_for(runs) + sizeof(ByTableAndSymbol<uint32_t>) + sizeof(ByTableAndSymbol<EncodeEntry>);
}

// Leaves room for `odd_size` bytes of head and tail. False if a lane is too long.
bool write_payload(const LaneSymbols& symbols, uint32_t runs, ByteView palette, uint32_t width, size_t odd_size,
                   Payload& payload, Scratch scratch);

// A frame's runs, as they are filled in. Until the last is, a label has beside it in its lowest bit whether its edge
// last went left.
struct ResolvedRuns {
  LabelledRuns runs;
  uint32_t stride;
  uint32_t label_count;
  uint64_t offset;  // Of the preamble, for messages.
  int32_t count = 0;
  int32_t labels_used = 0;
  int32_t last_parent = -1;
};

inline constexpr size_t decode_scratch_bytes = 216 * KiB;

// False if any weights are wrong.
bool read_tables(BitSource preamble, const Outline& outline, DecodeTables& tables);
// Resolves every lane, or refuses one.
void decode_lanes(BitSource source, const Outline& outline, const DecodeTables& tables, ResolvedRuns& resolved,
                  Scratch scratch);
// Adds the next lane's runs. The lists have a `LabelledRuns::margin` that can be read.
void resolve_lane(ResolvedRuns& resolved, const uint8_t* tokens, NumberLists lists);

// The sum of each `run_check`, given each label's key.
uint64_t check_runs(const LabelledRuns& runs, const uint64_t* keys);

}  // namespace streak::codec::linked
