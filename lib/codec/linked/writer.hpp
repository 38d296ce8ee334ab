// The steps from the counts of symbols to a payload, on the host and on a GPU alike.
#pragma once

#include "codec/linked/lane_writer.hpp"

namespace streak::codec::linked {

using TableWeights = std::array<Weights, table_count>;

// The lanes, before they are joined.
struct LaneBytes {
  static constexpr size_t bytes_for(uint32_t runs) {
    return size_t{lane_count(runs)} * (lane_capacity + 2) * sizeof(uint32_t) + 3 * Scratch::alignment;
  }

  STREAK_HOST_DEVICE LaneBytes(Scratch& scratch, uint32_t runs)
      : sizes{scratch.take<uint32_t>(lane_count(runs))},
        starts{scratch.take<uint32_t>(lane_count(runs))},
        words{scratch.take<uint32_t>(size_t{lane_count(runs)} * lane_capacity)} {}

  STREAK_HOST_DEVICE const uint8_t* of(uint32_t lane) const {
    return reinterpret_cast<const uint8_t*>(words + size_t{lane} * lane_capacity);
  }

  uint32_t* sizes;
  uint32_t* starts;  // From the first lane's.
  uint32_t* words;
};

template <class Group>
STREAK_HOST_DEVICE void weigh_symbols(const ByTableAndSymbol<uint32_t>& counts, TableWeights& tables) {
  Group::for_each_by_warp(table_count, [&](uint32_t table, uint32_t thread) {
    Weights& weights = tables[table];
    uint32_t size = 0;
    // The loads come first, so that a GPU has them under way together.
    std::array<uint32_t, (symbol_count - 1) / Group::warp_size + 1> own;
    for (uint32_t at = 0; at < own.size(); ++at) {
      const uint32_t symbol = min_of(at * Group::warp_size + thread, symbol_count - 1);
      own[at] = counts[table][symbol];
      size = max_of(size, (symbol + 1) * (own[at] > 0 ? 1U : 0U));
    }
    size = Group::warp_max(size);
    for (uint32_t at = 0, symbol = thread; at < own.size() && symbol < size; ++at, symbol += Group::warp_size)
      weights.of[symbol] = static_cast<uint8_t>(weight_for(own[at]));
    if (thread == 0) weights.size = size;
  });
}

template <class Group>
STREAK_HOST_DEVICE void make_entries(const TableWeights& tables, ByTableAndSymbol<EncodeEntry>& entries) {
  Group::for_each_by_warp(table_count, [&](uint32_t table, uint32_t thread) {
    share_slots<Group>(tables[table], thread, [&](uint32_t symbol, uint32_t first, uint32_t slots) {
      if (slots > 0) entries[table][symbol] = {first, slots};
    });
  });
}

// Here and below, `palette(label, byte)` gives the values.
template <class Group, class Palette>
STREAK_HOST_DEVICE void measure_palette(Outline& outline, uint32_t label_count, uint32_t width,
                                        const Palette& palette) {
  for (uint32_t byte = 0; byte < width; ++byte) {
    uint32_t most = 0;
    uint32_t most_inverted = 0;
    Group::for_each(label_count, [&](uint32_t label) {
      most = max_of(most, palette(label, byte));
      most_inverted = max_of(most_inverted, UINT8_MAX - palette(label, byte));
    });
    const uint32_t least = UINT8_MAX - Group::max(most_inverted);
    const uint32_t bits = bit_width(Group::max(most) - least);
    Group::once([&] {
      outline.least_byte[byte] = least;
      outline.byte_bits[byte] = bits;
    });
  }
  Group::once([&] { outline.last_label = label_count - 1; });
}

template <class Group, class Palette>
STREAK_HOST_DEVICE void write_palette(BitSink<Group> preamble, const Outline& outline, uint32_t width,
                                      const Palette& palette) {
  Group::for_each(outline.last_label + 1, [&](uint32_t label) {
    BitSink sink = preamble.after(outline.value_at(label));
    for (uint32_t byte = 0; byte < width; ++byte)
      sink.put(palette(label, byte) - outline.least_byte[byte], outline.byte_bits[byte]);
  });
}

// After `measure_palette`: fills in the rest of the outline, and the lanes' starts. Returns the size of the preamble
// and the lanes; 0 if a lane is too long.
template <class Group>
STREAK_HOST_DEVICE uint32_t lay_out_payload(Outline& outline, const TableWeights& tables, uint32_t runs, uint32_t width,
                                            const LaneBytes& lanes) {
  Group::for_each_by_warp(table_count, [&](uint32_t table, uint32_t thread) {
    uint32_t bits = 0;
    for (uint32_t symbol = thread; symbol < tables[table].size; symbol += Group::warp_size)
      bits += code_for(tables[table], symbol).count;
    bits = Group::warp_sum(bits);
    if (thread == 0) outline.table_bits[table] = bits;
  });
  uint32_t longest = 0;
  Group::for_each(lane_count(runs),
                  [&](uint32_t lane) { longest = max_of(longest, lanes.starts[lane] = lanes.sizes[lane]); });
  longest = Group::max(longest);
  if (longest > 4 * most_lane_words) return 0;
  Group::once([&] {
    outline.has_contexts = runs >= runs_for_contexts ? 1 : 0;
    outline.lane_size_bits = bit_width(longest);
    outline.lay_out(runs, width);
  });
  return outline.size + Group::exclusive_sum(lanes.starts, lane_count(runs));
}

template <class Group, class Palette>
STREAK_HOST_DEVICE void write_preamble(BitSink<Group> preamble, Outline& outline, const TableWeights& tables,
                                       uint32_t runs, uint32_t width, const LaneBytes& lanes, const Palette& palette) {
  // A warp beside those of the tables writes the outline.
  Group::for_each_by_warp(table_count + 1, [&](uint32_t table, uint32_t thread) {
    if (table == table_count) {
      BitSink sink = preamble;
      if (thread == 0) outline.visit(runs, width, [&](uint32_t bits, uint32_t count) { sink.put(bits, count); });
      return;
    }
    const Weights& weights = tables[table];
    for (uint32_t symbol = thread, at = outline.table_at[table]; symbol - thread < weights.size;
         symbol += Group::warp_size) {
      const WeightCode code = symbol < weights.size ? code_for(weights, symbol) : WeightCode{0, 0};
      preamble.after(at + Group::warp_exclusive_sum(code.count)).put(code.bits, code.count);
      at += Group::warp_sum(code.count);
    }
  });
  Group::for_each(lane_count(runs), [&](uint32_t lane) {
    preamble.after(outline.lane_size_at(lane)).put(lanes.sizes[lane], outline.lane_size_bits);
  });
  write_palette(preamble, outline, width, palette);
}

}  // namespace streak::codec::linked
