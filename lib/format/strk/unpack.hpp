#pragma once

#include "format/strk/record.hpp"
#include "format/strk/tools.hpp"

namespace streak::strk {

// Refuses a frame that is malformed or fails its check. `position` is the header's offset in the file.
// The frame lies in `room`, in the tools or in the payload.
Frame unpack_frame(const PackedFrame& packed, uint64_t position, Buffer& room, UnpackingTools& tools);

struct Unpacked {
  Frame frame;
  uint64_t content_check;
};

// The same, but it returns the check instead of comparing it.
Unpacked unpack_unchecked(const PackedFrame& packed, uint64_t position, Buffer& room, UnpackingTools& tools);

}  // namespace streak::strk
