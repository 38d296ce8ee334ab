// The `bitpacked` coding, for the host and a GPU alike. man/streak.5.md is the specification.
//
// Runs come in groups of 32, so that a word holds one bit of each: a *plane*. A group has planes for its lengths' low
// bits, and for the bits in which its values change. The few long runs get their high bits from *patches*. Groups form
// tiles, which a table locates, so a block of a GPU unpacks a tile without waiting for any other.
#pragma once

#include "codec/bits.hpp"
#include "codec/packed_frame.hpp"

namespace streak::codec::bitpacked {

inline constexpr uint32_t group_runs = 32;
inline constexpr uint32_t tile_groups = 128;
inline constexpr uint32_t tile_runs = tile_groups * group_runs;

constexpr uint32_t group_count(uint32_t runs) { return (runs + group_runs - 1) / group_runs; }
constexpr uint32_t tile_count(uint32_t runs) { return (runs + tile_runs - 1) / tile_runs; }

// How a group holds its lengths, each less one.
struct LengthCode {
  static constexpr uint32_t field_limit = 16;
  static constexpr uint32_t most_bits = 26;

  static constexpr LengthCode from_byte(uint32_t byte) { return {byte % field_limit, byte / field_limit}; }
  constexpr std::byte to_byte() const { return static_cast<std::byte>(patch_words * field_limit + low_bits); }

  // The planes; and then, if there are patches, a word that marks their runs, and the patches.
  constexpr uint32_t words() const { return low_bits + min_of(patch_words, 1) + patch_words; }
  constexpr uint32_t patch_bits(uint32_t patches) const {
    return min_of(32 * patch_words / max_of(patches, 1), most_bits - low_bits);
  }

  uint32_t low_bits;
  uint32_t patch_words;
};

// For each choice of low bits, how many of a group's numbers need more.
using WiderCounts = std::array<uint32_t, LengthCode::field_limit>;

// The shortest code, and of those the one with the fewest patches. `widest` is the most bits that a number needs.
[[gnu::always_inline]] constexpr LengthCode choose_length_code(uint32_t widest, const WiderCounts& wider) {
  constexpr uint32_t limit = LengthCode::field_limit;
  uint32_t best = UINT32_MAX;  // Its words, and below those its fields, so that no branch is needed.
  for (uint32_t bits = 0; bits < limit; ++bits) {
    const LengthCode code{bits, (wider[bits] * (widest - bits) + 31) / 32};
    const uint32_t rank = (code.words() * limit + limit - 1 - bits) * limit + code.patch_words;
    best = min_of(best, rank | (code.patch_words < limit ? 0 : UINT32_MAX));
  }
  return {limit - 1 - best / limit % limit, best % limit};
}

// A value is cut into *columns* of four bytes, of which the last may be shorter.
inline constexpr uint32_t most_columns = max_width / 4;
constexpr uint32_t column_count(uint32_t width) { return (width + 3) / 4; }
constexpr uint32_t column_bytes(uint32_t width, uint32_t column) { return min_of(width - 4 * column, 4); }

constexpr uint32_t load_column(const std::byte* item, uint32_t width, uint32_t column) {
  uint32_t word = 0;
  for (uint32_t byte = 0; byte < column_bytes(width, column); ++byte)
    word |= static_cast<uint32_t>(item[4 * column + byte]) << 8 * byte;
  return word;
}

constexpr void store_column(uint32_t word, std::byte* item, uint32_t width, uint32_t column) {
  for (uint32_t byte = 0; byte < column_bytes(width, column); ++byte)
    item[4 * column + byte] = static_cast<std::byte>(word >> 8 * byte);
}

// How a tile's columns are coded against those of the run before. The first suits labels, flags and floats, and the
// second sorted and smooth numbers.
enum class Predictor : uint8_t { exclusive_or, difference };
inline constexpr uint32_t predictor_count = 2;

constexpr uint32_t residual_of(Predictor predictor, uint32_t value, uint32_t before, uint32_t bytes) {
  const uint32_t unused = 32 - 8 * bytes;
  return predictor == Predictor::exclusive_or ? value ^ before
                                              : zigzag(static_cast<int32_t>((value - before) << unused) >> unused);
}

// It may have bits set above a short column.
constexpr uint32_t value_from(Predictor predictor, uint32_t residual, uint32_t before) {
  return predictor == Predictor::exclusive_or ? before ^ residual : before + static_cast<uint32_t>(unzigzag(residual));
}

// A tile starts with *descriptors* of a byte and an item each. The first has the predictor and the value before the
// tile. Each other has a group's length code, and a bit for each plane of residuals that is not all zeros.
constexpr uint32_t descriptor_at(uint32_t group, uint32_t width) { return (1 + group) * (1 + width); }
constexpr uint32_t words_at(uint32_t runs, uint32_t width) {
  return (descriptor_at(group_count(runs), width) + 3) / 4 * 4;
}

// A table entry: where a tile starts.
struct TileStart {
  uint32_t byte;  // In the payload.
  uint32_t item;
};

// A payload has the head and the tail, a table entry for each tile but the first, and the tiles.
struct PayloadLayout {
  constexpr PayloadLayout(Layout layout, size_t plain_size, uint32_t run_count)
      : runs{run_count},
        width{static_cast<uint32_t>(layout.width)},
        table_at{static_cast<uint32_t>(round_up(layout.phase + layout.tail_size(plain_size), 4))} {}

  constexpr uint32_t entry_at(uint32_t tile) const { return table_at + (tile - 1) * uint32_t{sizeof(TileStart)}; }
  constexpr uint32_t tiles_at() const { return entry_at(tile_count(runs)); }
  constexpr uint32_t runs_in(uint32_t tile) const { return min_of(runs - tile * tile_runs, tile_runs); }

  // Of a payload of the header's size, which is `tiles_at` or more. It also gives where the last tile ends.
  STREAK_HOST_DEVICE TileStart start_of(uint32_t tile, const FrameHeader& header, const std::byte* payload) const {
    TileStart start{tiles_at(), 0};
    if (tile == tile_count(runs)) return {header.payload_size, static_cast<uint32_t>(header.items())};
    if (tile > 0) memcpy(&start, payload + entry_at(tile), sizeof start);
    return start;
  }

  // Whether a tile lies in the payload, and has room for its descriptors.
  constexpr bool has_room(uint32_t tile, TileStart start, TileStart end, uint32_t payload_size) const {
    return start.byte <= end.byte && end.byte <= payload_size &&
           words_at(runs_in(tile), width) <= end.byte - start.byte;
  }

  uint32_t runs;
  uint32_t width;
  uint32_t table_at;
};

// The most that a payload can take.
constexpr size_t payload_bound(size_t runs, size_t width) {
  const size_t group_bytes = 1 + width + sizeof(uint32_t) * (1 + LengthCode::most_bits + 8 * width);
  return 2 * max_width + divide_up(runs, tile_runs) * 2 * max_width + divide_up(runs, group_runs) * group_bytes;
}

}  // namespace streak::codec::bitpacked
