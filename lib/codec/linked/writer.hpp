// From tokens and numbers to a payload, on the host and on a GPU alike.
#pragma once

#include "codec/linked/lane_writer.hpp"

namespace streak::codec::linked {

struct EncodeTables {
  Outline outline;
  ByTableAndSymbol<uint32_t> counts;
  std::array<Weights, table_count> weights;
  ByTableAndSymbol<EncodeEntry> entries;
};

constexpr size_t lane_scratch_bytes(uint32_t runs) {
  return size_t{lane_count(runs)} * (lane_capacity + 2) * sizeof(uint32_t) + 3 * Scratch::alignment;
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

template <class Group, class Palette>
class PayloadEncoder {
 public:
  STREAK_HOST_DEVICE PayloadEncoder(EncodeTables& tables, uint32_t runs, uint32_t width, const Palette& palette,
                                    Scratch scratch)
      : tables_{&tables},
        runs_{runs},
        width_{width},
        palette_{palette},
        lane_sizes_{scratch.take<uint32_t>(lane_count(runs))},
        lane_starts_{scratch.take<uint32_t>(lane_count(runs))},
        lane_words_{scratch.take<uint32_t>(size_t{lane_count(runs)} * lane_capacity)} {}

  // Returns the size of the preamble and the lanes; 0 if a lane is too long.
  // `encode_lanes` is given a LaneWriter, and does what its `encode` does for each lane.
  template <class EncodeLanes>
  STREAK_HOST_DEVICE uint32_t encode(const LaneSymbols& symbols, uint32_t label_count,
                                     const EncodeLanes& encode_lanes) {
    count_symbols(symbols);
    make_tables();
    encode_lanes(LaneWriter{symbols, &tables_->entries, runs_, lane_words_, lane_sizes_});
    uint32_t longest = 0;
    Group::for_each(lane_count(runs_),
                    [&](uint32_t lane) { longest = max_of(longest, lane_starts_[lane] = lane_sizes_[lane]); });
    longest = Group::max(longest);
    if (longest > 4 * most_lane_words) return 0;
    measure_palette<Group>(tables_->outline, label_count, width_, palette_);
    Outline& outline = tables_->outline;
    Group::once([&] {
      outline.has_contexts = runs_ >= runs_for_contexts ? 1 : 0;
      outline.lane_size_bits = bit_width(longest);
      outline.last_label = label_count - 1;
      outline.lay_out(runs_, width_);
    });
    return outline.size + Group::exclusive_sum(lane_starts_, lane_count(runs_));
  }

  // Writes them from byte `start` on, into words that are zeros.
  STREAK_HOST_DEVICE void write(uint32_t* words, uint32_t start) const {
    Outline& outline = tables_->outline;
    const BitSink<Group> preamble{words, 8 * start};
    Group::once([&] {
      BitSink sink = preamble;
      outline.visit(runs_, width_, [&](uint32_t bits, uint32_t count) { sink.put(bits, count); });
    });
    Group::for_each_by_warp(table_count, [&](uint32_t table, uint32_t thread) {
      const Weights& weights = tables_->weights[table];
      for (uint32_t symbol = thread, at = outline.table_at[table]; symbol - thread < weights.size;
           symbol += Group::warp_size) {
        const WeightCode code = symbol < weights.size ? code_for(weights, symbol) : WeightCode{0, 0};
        preamble.after(at + Group::warp_exclusive_sum(code.count)).put(code.bits, code.count);
        at += Group::warp_sum(code.count);
      }
    });
    Group::for_each(lane_count(runs_), [&](uint32_t lane) {
      preamble.after(outline.lane_size_at(lane)).put(lane_sizes_[lane], outline.lane_size_bits);
    });
    write_palette(preamble, outline, width_, palette_);
    Group::for_each_by_warp(lane_count(runs_), [&](uint32_t lane, uint32_t thread) {
      auto* to = reinterpret_cast<uint8_t*>(words) + start + outline.size + lane_starts_[lane];
      const auto* from = reinterpret_cast<const uint8_t*>(lane_words_ + size_t{lane} * lane_capacity);
      for (uint32_t at = thread, size = lane_sizes_[lane]; at < size; at += Group::warp_size) to[at] = from[at];
    });
  }

 private:
  STREAK_HOST_DEVICE void count_symbols(const LaneSymbols symbols) {
    auto& counts = tables_->counts;
    Group::for_each(table_count * symbol_count, [&](uint32_t at) { counts[at / symbol_count][at % symbol_count] = 0; });
    const auto count = [&](uint8_t context, uint8_t token) { Group::atomic_add(counts[context][token], 1); };
    Group::for_each(runs_ / 8, [&](uint32_t word) {
      const EightTokens eight{symbols, 8 * word};
      unrolled<8>([&](uint32_t at) { count(eight.context(at), eight.token(at)); });
    });
    Group::for_each(
        runs_ % 8, [&](uint32_t back) { count(symbols.contexts[runs_ - 1 - back], symbols.tokens[runs_ - 1 - back]); });
    Group::for_each_by_warp(lane_count(runs_), [&](uint32_t lane, uint32_t thread) {
      for (uint32_t table = context_count; table < table_count; ++table) {
        for (uint32_t index = thread, size = symbols.counts[lane][table]; index < size; index += Group::warp_size) {
          const uint32_t number = symbols.numbers_of(lane).at(table, index);
          Group::atomic_add(counts[table][number_symbol(number, low_bits_of_number(number))], 1);
        }
      }
    });
  }

  STREAK_HOST_DEVICE void make_tables() {
    Group::for_each_by_warp(table_count, [&](uint32_t table, uint32_t thread) {
      Weights& weights = tables_->weights[table];
      uint32_t size = 0;
      for (uint32_t symbol = thread; symbol < symbol_count; symbol += Group::warp_size) {
        weights.of[symbol] = static_cast<uint8_t>(weight_for(tables_->counts[table][symbol]));
        size = weights.of[symbol] > 0 ? symbol + 1 : size;
      }
      size = Group::warp_max(size);
      if (thread == 0) weights.size = size;
    });
    Group::for_each_by_warp(table_count, [&](uint32_t table, uint32_t thread) {
      const Weights& weights = tables_->weights[table];
      uint32_t bits = 0;
      for (uint32_t symbol = thread; symbol < weights.size; symbol += Group::warp_size)
        bits += code_for(weights, symbol).count;
      bits = Group::warp_sum(bits);
      if (thread == 0) tables_->outline.table_bits[table] = bits;
      share_slots<Group>(weights, thread, [&](uint32_t symbol, uint32_t first, uint32_t slots) {
        if (slots > 0) tables_->entries[table][symbol] = {first, slots};
      });
    });
  }

  EncodeTables* tables_;
  uint32_t runs_;
  uint32_t width_;
  Palette palette_;
  uint32_t* lane_sizes_;
  uint32_t* lane_starts_;
  uint32_t* lane_words_;
};

}  // namespace streak::codec::linked
