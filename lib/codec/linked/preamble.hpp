// The string of bits before a payload's lanes: the tables' weights, the lanes' sizes and the palette.
#pragma once

#include <array>

#include "codec/linked/format.hpp"
#include "support/limits.hpp"

namespace streak::codec::linked {

// A table is stored as a weight for each symbol: 0 for none, 1 to 5 for counts of 1 to 16, and on in half octaves.
inline constexpr uint32_t most_weight = 45;

struct Weights {
  uint32_t size;  // Later symbols have the weight 0, whatever `of` holds.
  std::array<uint8_t, symbol_count> of;
};

constexpr uint32_t count_for(uint32_t weight) {
  return weight < 6 ? 1U << weight >> 1 : (2 + weight % 2) << (weight / 2 + 1);
}

STREAK_HOST_DEVICE inline uint32_t weight_for(uint32_t count) {
  if (count < 23) return bit_width(count + count * 3 / 7);
  const uint32_t rounded = max_of(count + count / 6, 32);
  const uint32_t octave = floor_log2(rounded);
  return 2 * octave - 4 + (rounded >> (octave - 1) & 1);
}

// Each weight is an Exp-Golomb code: of its difference from the mean of the two before it, or of itself if that is 0.
constexpr uint32_t mean_before(uint32_t symbol, uint32_t last, uint32_t before_last) {
  return symbol == 1 ? last : (last + before_last) / 2;
}

struct WeightCode {
  uint32_t bits;
  uint32_t count;
};

STREAK_HOST_DEVICE inline WeightCode code_for(const Weights& weights, uint32_t symbol) {
  const uint32_t weight = weights.of[symbol];
  const uint32_t mean =
      mean_before(symbol, symbol > 0 ? weights.of[symbol - 1] : 0, symbol > 1 ? weights.of[symbol - 2] : 0);
  const uint32_t order = min_of(mean, 1);
  const uint32_t code = (order == 0 ? weight : zigzag(static_cast<int32_t>(weight - mean))) + (1U << order);
  const uint32_t bits = floor_log2(code);
  return {(2 * (code - (1U << bits)) + 1) << (bits - order), 2 * bits - order + 1};
}

// False unless there are at most `most_symbols`, and they end just at `end`.
STREAK_HOST_DEVICE inline bool read_weights(BitSource source, uint32_t end, uint32_t most_symbols, Weights& weights) {
  constexpr uint32_t most_zeros = 7;
  uint32_t size = 0;
  uint32_t last = 0;
  uint32_t before_last = 0;
  uint32_t position = source.position;
  // A word holds two codes. There is no branch between them, which would cost a GPU as much as a code does.
  for (bool goes_on = position < end; goes_on;) {
    uint32_t window = source.from(position).word();
    unrolled<2>([&](uint32_t /*turn*/) {
      const uint32_t mean = mean_before(size, last, before_last);
      const uint32_t order = min_of(mean, 1);
      const uint32_t zeros = min_of(floor_log2(window ^ (window - 1)), most_zeros);
      const uint32_t bits = zeros + order;
      const uint32_t code = (1U << bits) + (window >> (zeros + 1) & ((1U << bits) - 1)) - (1U << order);
      const uint32_t weight = order == 0 ? code : mean + static_cast<uint32_t>(unzigzag(code));
      window >>= zeros + 1 + bits;
      before_last = std::exchange(last, weight);
      goes_on &= weight <= most_weight;  // None with the most zeros is.
      if (goes_on) {
        weights.of[size++] = static_cast<uint8_t>(weight);
        position += zeros + 1 + bits;
      }
      goes_on &= position < end && size < most_symbols;
    });
  }
  weights.size = size;
  return position == end;
}

// The fields at the preamble's start. They give where everything else lies. Places are in bits from there.
struct Outline {
  // Calls field(value, bits) for each in order, to read it or to write it.
  template <class Field>
  STREAK_HOST_DEVICE void visit(uint32_t runs, uint32_t width, const Field& field) {
    field(has_contexts, 1U);
    field(lane_size_bits, 4U);
    field(last_label, bit_width(runs - 1));
    for (uint32_t byte = 0; byte < width; ++byte) {
      field(least_byte[byte], 8U);
      field(byte_bits[byte], 4U);
    }
    for (uint32_t table = 0; table < table_count; ++table) {
      table_bits[table] = has_table(table) ? table_bits[table] : 0;
      if (has_table(table)) field(table_bits[table], 11U);
    }
  }

  // Works out the places. False if a field is out of its range.
  STREAK_HOST_DEVICE bool lay_out(uint32_t runs, uint32_t width) {
    uint32_t at = 0;
    visit(runs, width, [&](uint32_t /*value*/, uint32_t bits) { at += bits; });
    for (uint32_t table = 0; table < table_count; ++table) {
      table_at[table] = at;
      at += table_bits[table];
    }
    lane_sizes_at = at;
    palette_at = at + lane_count(runs) * lane_size_bits;
    value_bits = 0;
    for (uint32_t byte = 0; byte < width; ++byte) {
      if (byte_bits[byte] > 8) return false;
      value_bits += byte_bits[byte];
    }
    size = (value_at(last_label + 1) + 7) / 8;
    return last_label < runs;
  }

  constexpr bool has_table(uint32_t table) const { return has_contexts != 0 || table == 0 || table >= context_count; }
  constexpr uint32_t lane_size_at(uint32_t lane) const { return lane_sizes_at + lane * lane_size_bits; }
  constexpr uint32_t value_at(uint32_t label) const { return palette_at + label * value_bits; }

  uint32_t has_contexts;
  uint32_t lane_size_bits;
  uint32_t last_label;
  // A value's bytes are each stored as an excess over the least, in so many bits.
  std::array<uint32_t, max_width> least_byte;
  std::array<uint32_t, max_width> byte_bits;
  std::array<uint32_t, table_count> table_bits;

  std::array<uint32_t, table_count> table_at;
  uint32_t lane_sizes_at;
  uint32_t palette_at;
  uint32_t value_bits;
  uint32_t size;  // Of the whole preamble, in bytes.
};

}  // namespace streak::codec::linked
