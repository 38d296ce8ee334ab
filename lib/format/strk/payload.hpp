// From a frame to its header and payload, in the coding that suits it, and back.
#pragma once

#include "format/strk/runs_coding.hpp"

namespace streak::strk {

struct PackedFrame {
  FrameHeader header;  // All but the offset, which only the writer knows.
  ByteView payload;    // In the tools, or in the frame.
};

PackedFrame pack_frame(const Frame& frame, int level, PackingTools& tools);

// Refuses a frame that is malformed or fails its check. `position` is the header's offset in the file.
Frame unpack_frame(const PackedFrame& packed, uint64_t position, Buffer& room, UnpackingTools& tools);

}  // namespace streak::strk
