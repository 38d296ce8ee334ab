// What the codings work with, kept from frame to frame.
#pragma once

#include "format/strk/level.hpp"
#include "format/strk/zstd.hpp"

namespace streak::strk {

struct PackingTools {
  explicit PackingTools(const Level& chosen) : level{chosen}, zstd{chosen} {}

  Level level;
  Compressor zstd;
  Buffer scratch;
  Buffer labels;
};

struct UnpackingTools {
  Decompressor zstd;
  Buffer unmasked;
  Buffer scratch;
};

}  // namespace streak::strk
