// The `mixed` coding: the smallest, and by far the slowest. Near the edges in the row above and in the slice before, it
// asks of each item whether the run goes on, and predicts the answer from the items around. Elsewhere it skips ahead.
#pragma once

#include "format/strk/palette.hpp"
#include "format/strk/record.hpp"

namespace streak::strk {

// False if it would pass the limit on decisions.
bool pack_mixed(const Runs& runs, const Labelling& labelled, PackingTools& tools, Payload& payload);

// `payload` starts after the head and the tail.
void unpack_mixed(const FrameHeader& header, format::Cursor& payload, const RunRoom& list, UnpackingTools& tools);

}  // namespace streak::strk
