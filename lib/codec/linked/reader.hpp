// From a payload to its tokens and numbers, on the host and on a GPU alike. Whatever the bytes, it stays within its
// arrays.
#pragma once

#include "codec/linked/rans.hpp"

namespace streak::codec::linked {

struct DecodeTable {
  std::array<uint8_t, slot_count> symbols;  // By slot.
  std::array<DecodeEntry, symbol_count> entries;
};

struct DecodeTables {
  std::array<DecodeTable, table_count> of;
  std::array<NumberCounts, token_count> numbers_taken;
  std::array<Weights, table_count> weights;
  Outline outline;
};

// `preamble` is all of the payload after the head and the tail. False if the outline is wrong, or passes its end.
STREAK_HOST_DEVICE inline bool read_outline(BitSource preamble, uint32_t runs, uint32_t width, Outline& outline) {
  outline.table_bits = {};
  outline.visit(runs, width, [&](uint32_t& value, uint32_t bits) { value = preamble.take(bits); });
  return outline.lay_out(runs, width) && outline.size <= preamble.size;
}

// After the outline. False if any weights are wrong.
template <class Group>
STREAK_HOST_DEVICE bool read_tables(BitSource preamble, DecodeTables& tables) {
  const Outline& outline = tables.outline;
  uint32_t faults = 0;
  Group::for_each(table_count, [&](uint32_t table) {
    Weights& weights = tables.weights[table];
    const uint32_t start = outline.table_at[table];
    const uint32_t most_symbols = table < context_count ? uint32_t{token_count} : uint32_t{symbol_count};
    faults += read_weights(preamble.from(start), start + outline.table_bits[table], most_symbols, weights) ? 0U : 1U;
  });
  Group::for_each_by_warp(table_count, [&](uint32_t table, uint32_t thread) {
    share_slots<Group>(tables.weights[table], thread, [&](uint32_t symbol, uint32_t first, uint32_t slots) {
      DecodeEntry entry = slots > 0 ? DecodeEntry{first, slots} : DecodeEntry{};
      if (table < context_count && outline.has_contexts != 0) {
        entry.next_table = static_cast<uint16_t>(context_after(table, symbol) * sizeof(DecodeTable));
      }
      tables.of[table].entries[symbol] = entry;
    });
  });
  Group::for_each_by_warp(table_count, [&](uint32_t table, uint32_t thread) {
    const uint32_t size = outline.has_table(table) ? max_of(tables.weights[table].size, 1) : 0;
    for (uint32_t symbol = 0; symbol < size; ++symbol) {
      const DecodeEntry range = tables.of[table].entries[symbol];
      uint8_t* slots = tables.of[table].symbols.data() + range.first_slot;
      for (uint32_t slot = thread; slot < range.slots; slot += Group::warp_size)
        slots[slot] = static_cast<uint8_t>(symbol);
    }
  });
  Group::for_each(token_count,
                  [&](uint32_t token) { tables.numbers_taken[token] = NumberCounts::of(meaning_of(token)); });
  return Group::sum(faults) == 0;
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

class LaneReader {
 public:
  // It ends at byte `end`, and `is_lane`.
  STREAK_HOST_DEVICE LaneReader(const DecodeTables& tables, const std::byte* bytes, uint32_t end)
      : tables_{&tables}, bytes_{bytes}, reader_{bytes, end} {}

  // `tokens` gets four in a word.
  STREAK_HOST_DEVICE NumberCounts read_tokens(uint32_t runs, uint32_t* tokens) {
    static_assert(4 * slot_bits <= RansReader::bits_per_refill);
    const auto* first_table = reinterpret_cast<const std::byte*>(tables_->of.data());
    uint32_t table_at = 0;
    NumberCounts counts{0};
    for (uint32_t first = 0; first < runs; first += 4) {
      uint32_t word = 0;
      const auto read = [&](uint32_t at) {
        const auto& table = *reinterpret_cast<const DecodeTable*>(first_table + table_at);
        const uint32_t token = table.symbols[reader_.slot()];
        const DecodeEntry& entry = table.entries[token];
        table_at = entry.next_table;
        reader_.take_symbol(entry);
        counts.word += tables_->numbers_taken[token].word;
        word |= token << 8 * at;
      };
      reader_.refill(bytes_);
      if (runs - first >= 4) {
        unrolled<4>(read);
      } else {
        for (uint32_t at = 0; at < runs - first; ++at) read(at);
      }
      tokens[first / 4] = word;
    }
    return counts;
  }

  // After the tokens.
  STREAK_HOST_DEVICE void read_numbers(NumberCounts counts, NumberLists lists) {
    for (uint32_t table = context_count; table < table_count; ++table) {
      for (uint32_t index = 0; index < counts[table]; ++index) {
        reader_.refill(bytes_);
        const uint32_t symbol = tables_->of[table].symbols[reader_.slot()];
        reader_.take_symbol(tables_->of[table].entries[symbol]);
        const uint32_t low_bits = low_bits_of_symbol(symbol);
        lists.at(table, index) = (symbol - 4 * low_bits) << low_bits | reader_.take_last_bits(low_bits);
      }
    }
  }

  // After the numbers.
  constexpr bool ends_well(uint32_t start) const { return reader_.is_at(start); }

 private:
  const DecodeTables* tables_;
  const std::byte* bytes_;
  RansReader reader_;
};

}  // namespace streak::codec::linked
