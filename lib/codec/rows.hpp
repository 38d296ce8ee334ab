// The `rows` coding. A row is nearly the row above it, so one token byte can stand for a run: which run above has its
// value, and how far its end has moved.
#pragma once

#include "codec/packed_frame.hpp"
#include "codec/palette.hpp"

namespace streak::codec {

// Returns the number of runs whose value was not found nearby.
size_t pack_rows(const Runs& runs, const Labelling& labelled, Workspace& workspace, Payload& payload);

// `payload` starts after the head and the tail.
void unpack_rows(const FrameHeader& header, Cursor& payload, const RunStorage& list, Workspace& workspace);

}  // namespace streak::codec
