// One tile on the host, between its bytes and arrays of words.
#pragma once

#include "codec/bitpacked/format.hpp"

namespace streak::codec::bitpacked {

// Whole groups of each array are in use.
struct TileWords {
  static constexpr uint32_t margin = 16;

  uint32_t* column(uint32_t index) { return &columns[index][margin]; }
  const uint32_t* column(uint32_t index) const { return &columns[index][margin]; }

  std::array<uint32_t, tile_runs> lengths;  // Less one.
  // Each has the value before the tile just before its start. Values are packed, and residuals are unpacked.
  std::array<std::array<uint32_t, margin + tile_runs>, most_columns> columns;
  uint32_t runs;
  uint32_t width;
};

// Returns the size. It may write 8 bytes more.
uint32_t pack_tile(const TileWords& tile, std::byte* out);

// `bytes` has room for the descriptors. False unless it is as long as they say.
bool unpack_tile(ByteView bytes, TileWords& tile);

}  // namespace streak::codec::bitpacked
