// From a payload to its tokens and numbers, on the host and on a GPU alike. Whatever the bytes, it stays within its
// arrays.
#pragma once

#include "codec/linked/rans.hpp"

namespace streak::codec::linked {

struct DecodeTables {
  std::array<uint8_t, size_t{table_count} * slot_count> symbols;  // By table and slot.
  ByTableAndSymbol<DecodeEntry> entries;
  std::array<Weights, table_count> weights;
};

// `preamble` is all of the payload after the head and the tail. False if the outline is wrong, or passes its end.
STREAK_HOST_DEVICE inline bool read_outline(BitSource preamble, uint32_t runs, uint32_t width, Outline& outline) {
  outline.table_bits = {};
  outline.visit(runs, width, [&](uint32_t& value, uint32_t bits) { value = preamble.take(bits); });
  return outline.lay_out(runs, width) && outline.size <= preamble.size;
}

// Makes all but the `symbols`. False if any weights are wrong.
template <class Group>
STREAK_HOST_DEVICE bool read_entries(BitSource preamble, const Outline& outline, DecodeTables& tables) {
  bool is_wrong = false;
  Group::for_each(table_count, [&](uint32_t table) {
    const uint32_t start = outline.table_at[table];
    const uint32_t most_symbols = table < context_count ? uint32_t{token_count} : uint32_t{symbol_count};
    is_wrong |=
        !read_weights(preamble.from(start), start + outline.table_bits[table], most_symbols, tables.weights[table]);
  });
  Group::for_each_by_warp(table_count, [&](uint32_t table, uint32_t thread) {
    share_slots<Group>(tables.weights[table], thread, [&](uint32_t symbol, uint32_t first, uint32_t slots) {
      DecodeEntry entry{first, slots};
      if (table < context_count) {
        entry.set_after(outline.has_contexts != 0 ? context_after(table, symbol) : 0,
                        NumberCounts::of(meaning_of(symbol)));
      }
      tables.entries[table][symbol] = entry;
    });
  });
  return !Group::any(is_wrong);
}

// `values` gets each label's bytes.
template <class Group>
STREAK_HOST_DEVICE void read_palette(BitSource preamble, const Outline& outline, uint32_t width, std::byte* values) {
  Group::for_each(outline.last_label + 1, [&](uint32_t label) {
    BitSource source = preamble.from(outline.value_at(label));
    for (uint32_t byte = 0; byte < width; ++byte) {
      values[label * width + byte] =
          static_cast<std::byte>(outline.least_byte[byte] + source.take(outline.byte_bits[byte]));
    }
  });
}

constexpr bool is_lane(BitSource payload, uint32_t start, uint32_t end) {
  return start < end && end <= payload.size && payload.bytes[end - 1] != std::byte{0};
}

// `Rans` is a RansReader, or has its members.
template <class Rans = RansReader>
class LaneReader {
 public:
  // It ends at byte `end`, and `is_lane`.
  STREAK_HOST_DEVICE LaneReader(const DecodeTables& tables, const std::byte* bytes, uint32_t end)
      : tables_{&tables}, rans_{bytes, end} {}

  // `tokens` gets four in a word.
  STREAK_HOST_DEVICE NumberCounts read_tokens(uint32_t runs, uint32_t* tokens) {
    constexpr uint32_t tokens_per_refill = Rans::bits_per_refill / slot_bits;
    uint32_t table_at = 0;
    NumberCounts counts{0};
    const auto read = [&](bool refills) {
      if (refills) rans_.refill();
      const uint32_t token = tables_->symbols[table_at | rans_.state() % slot_count];
      const DecodeEntry entry = tables_->entries[table_at / slot_count][token];
      rans_.shift_in(entry.take_from(rans_.state()));
      table_at = entry.next_table_at();
      counts.word += entry.numbers_taken().word;
      return token;
    };
    for (const uint32_t* end = tokens + size_t{runs} / 8 * 2; tokens != end; tokens += 2) {
      unrolled<2>([&](uint32_t half) {
        uint32_t word = 0;
        unrolled<4>([&](uint32_t at) { word |= read(at % tokens_per_refill == 0) << 8 * at; });
        tokens[half] = word;
      });
    }
    for (uint32_t at = 0, word = 0; at < runs % 8; ++at)
      tokens[at / 4] = word = (at == 4 ? 0 : word) | read(true) << at % 4 * 8;
    return counts;
  }

  // After the tokens.
  STREAK_HOST_DEVICE void read_numbers(NumberCounts counts, NumberLists lists) {
    for (uint32_t table = context_count; table < table_count; ++table) {
      uint32_t* next = lists.first(table);
      STREAK_UNROLL(2)
      for (uint32_t left = counts[table]; left > 0; --left, next += NumberLists::direction(table)) {
        rans_.refill();
        const uint32_t symbol = tables_->symbols[table * slot_count + rans_.state() % slot_count];
        rans_.shift_in(tables_->entries[table][symbol].take_from(rans_.state()));
        const uint32_t low_bits = low_bits_of_symbol(symbol);
        if (Rans::bits_per_refill < slot_bits + most_low_bits && Rans::bits_per_refill < slot_bits + low_bits)
          rans_.refill();
        *next = (symbol - 4 * low_bits) << low_bits | rans_.take_last_bits(low_bits);
      }
    }
  }

  // After the numbers: whether it has ended at byte `start`, as an encoder begins.
  STREAK_HOST_DEVICE bool ends_well(uint32_t start) const {
    return rans_.state() == least_state && std::cmp_equal(rans_.position(), 8 * start);
  }

 private:
  const DecodeTables* tables_;
  Rans rans_;
};

}  // namespace streak::codec::linked
