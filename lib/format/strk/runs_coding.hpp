// The `runs` coding: the values, a byte for each length, and a varint for each length that a byte cannot hold.
// Bytes and varints stand apart so that neither direction branches on a run's length.
#pragma once

#include "format/strk/record.hpp"
#include "format/strk/section.hpp"

namespace streak::strk {

// What the codings work in, kept from frame to frame.
struct PackingTools {
  Compressor zstd;
  Buffer scratch;
  Buffer payload;
};

struct UnpackingTools {
  Decompressor zstd;
  Buffer scratch;
};

ByteView pack_runs(const Runs& runs, int zstd_level, PackingTools& tools);

Runs unpack_runs(const FrameHeader& header, format::Cursor payload, Buffer& room, UnpackingTools& tools);

}  // namespace streak::strk
