// Finds the frames of a damaged .strk file, and where their plain bytes belong, from whatever headers are left.
#pragma once

#include <string>
#include <vector>

#include "container/record.hpp"
#include "io/source.hpp"

namespace streak::container {

struct FoundFrame {
  FrameHeader header;
  uint64_t position = 0;
  uint64_t plain_offset = 0;  // In the whole file's plain bytes.
  bool is_cut = false;        // So its payload need not be read. No two others overlap, and salvage takes linear time.
};

struct Recovery {
  std::vector<FoundFrame> frames;  // In plain order, and apart.
  uint64_t plain_size = 0;
  std::vector<std::string> warnings;  // The first fault outside the payloads, and what the headers leave unclear.
};

// `source` has a size. What cannot be read from it counts as damaged. Throws if no frame is left.
Recovery recover_frames(io::Source& source);

}  // namespace streak::container
