#pragma once

#include "codec/checksum.hpp"
#include "codec/level.hpp"
#include "codec/packed_frame.hpp"
#include "codec/zstd.hpp"

namespace streak::codec {

// The memory of palette.cpp's hash table.
struct LabelTable {
  std::vector<std::byte> values;
  std::vector<uint32_t> buckets;
  uint64_t secret = 0;
};

// What one thread needs to pack and unpack frames. Each part is made at its first use, and kept: page faults can take
// longer than the work. No packed or unpacked frame points into it.
struct Workspace {
  Level level = levels[0];  // Of the frame that is being packed.
  Compressor compressor;
  Decompressor decompressor;
  Hasher hasher;
  Buffer scratch;
  Buffer labels;
  LabelTable palette;
  Payload trial;
};

}  // namespace streak::codec
