// The `rows` coding. A row is nearly the row above it, so one token byte can stand for a run: which run above has its
// value, and how far its end has moved.
#pragma once

#include "format/strk/palette.hpp"
#include "format/strk/record.hpp"

namespace streak::strk {

// Returns the number of runs whose value was not found nearby.
size_t pack_rows(const Runs& runs, const Labelling& labelled, Repeats token_repeats, PackingTools& tools,
                 Payload& payload);

// `payload` starts after the head and the tail.
void unpack_rows(const FrameHeader& header, format::Cursor& payload, const RunRoom& list, UnpackingTools& tools);

}  // namespace streak::strk
