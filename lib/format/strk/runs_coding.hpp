// The `runs` coding: the values, a byte for each length, and a varint for each length that a byte cannot hold.
// Bytes and varints stand apart so that neither direction branches on a run's length.
//
// The `differences` coding is the same but for the values: each byte less the same byte of the value before, in one
// section for each byte of the item. By bytes, it suits any width, byte order and phase.
#pragma once

#include "format/strk/record.hpp"
#include "format/strk/section.hpp"
#include "format/strk/tools.hpp"

namespace streak::strk {

// Judges from a sample.
bool differences_pay(const RunList& list, PackingTools& tools);

void pack_runs(const Runs& runs, Coding coding, PackingTools& tools, Payload& payload);

// `payload` starts after the head and the tail.
void unpack_runs(const FrameHeader& header, format::Cursor& payload, const RunRoom& list, UnpackingTools& tools);

}  // namespace streak::strk
