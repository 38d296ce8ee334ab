// One tile on the host, between its bytes and its runs.
#pragma once

#include <optional>

#include "codec/bitpacked/format.hpp"

namespace streak::codec::bitpacked {

// Scratch. Whole groups of each array are in use.
struct TileWords {
  static constexpr uint32_t margin = 16;

  uint32_t* column(uint32_t index) { return &columns[index][margin]; }
  const uint32_t* column(uint32_t index) const { return &columns[index][margin]; }

  std::array<uint32_t, tile_runs> lengths;  // Less one.
  std::array<std::array<uint32_t, margin + tile_runs>, most_columns> columns;
  uint32_t runs;
  uint32_t width;
};

struct TileSize {
  uint32_t bytes;
  uint32_t items;
};

// It may write 8 bytes more.
TileSize pack_tile(const RunList& list, TileWords& tile, std::byte* out);

// Fills all of `list`, and returns the number of items. `bytes` has room for the descriptors. Nothing unless it is as
// long as they say, and has a known predictor.
std::optional<uint64_t> unpack_tile(ByteView bytes, TileWords& tile, const RunStorage& list);

}  // namespace streak::codec::bitpacked
