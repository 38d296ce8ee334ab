// The host's loops over a frame's runs. Each runs as compiled for this processor.
#pragma once

#include "codec/linked/lane_writer.hpp"
#include "codec/linked/reader.hpp"
#include "codec/palette.hpp"

namespace streak::codec::linked {

constexpr size_t tokenise_scratch_bytes(uint32_t runs) { return (runs + size_t{1}) * sizeof(int32_t); }

// Turns runs into tokens, contexts and numbers. Returns the number of roots; nothing unless it `has_few_roots`.
std::optional<uint32_t> tokenise(const LabelledRuns& runs, uint32_t stride, const LaneSymbols& symbols,
                                 Scratch scratch);

// The same as `lanes.encode` for each.
void encode_lanes(const LaneWriter& lanes);

// Fills `runs` in, or refuses the lanes. `offset` is that of `source`, for messages.
void decode_lanes(BitSource source, const DecodeTables& tables, uint32_t stride, uint64_t offset,
                  const LabelledRuns& runs);

// The sum of each `run_check`, given each label's key.
uint64_t check_runs(const LabelledRuns& runs, const uint64_t* keys);

}  // namespace streak::codec::linked
