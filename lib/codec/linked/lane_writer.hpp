// From a lane's tokens and numbers to its bytes, on the host and on a GPU alike.
#pragma once

#include "codec/linked/choice.hpp"
#include "codec/linked/rans.hpp"

namespace streak::codec::linked {

// The lanes' symbols. Each lane has a whole one's room.
struct LaneSymbols {
  static constexpr size_t bytes_for(uint32_t runs) {
    return size_t{lane_count(runs)} * (size_t{10} * lane_runs + sizeof(NumberCounts)) + Scratch::alignment;
  }

  STREAK_HOST_DEVICE LaneSymbols(Scratch& scratch, uint32_t runs)
      : tokens{scratch.take<uint8_t>(size_t{lane_count(runs)} * lane_runs)},
        contexts{scratch.take<uint8_t>(size_t{lane_count(runs)} * lane_runs)},
        numbers{scratch.take<uint32_t>(NumberLists::words_for(size_t{lane_count(runs)} * lane_runs))},
        counts{scratch.take<NumberCounts>(lane_count(runs))} {}

  constexpr NumberLists numbers_of(uint32_t lane) const {
    return {numbers + NumberLists::words_for(size_t{lane} * lane_runs), lane_runs};
  }

  uint8_t* tokens;
  uint8_t* contexts;
  uint32_t* numbers;
  NumberCounts* counts;
};

// A GPU loads them at once, since each load of a lane's thread is a transaction of its own. A CPU is better off
// without.
class EightTokens {
 public:
  EightTokens() = default;
#ifdef __CUDA_ARCH__
  __device__ EightTokens(const LaneSymbols& symbols, uint32_t first)
      : tokens_{load_aligned_word(symbols.tokens + first)}, contexts_{load_aligned_word(symbols.contexts + first)} {}
  constexpr uint8_t token(uint32_t at) const { return static_cast<uint8_t>(tokens_ >> 8 * at); }
  constexpr uint8_t context(uint32_t at) const { return static_cast<uint8_t>(contexts_ >> 8 * at); }

 private:
  uint64_t tokens_ = 0;
  uint64_t contexts_ = 0;
#else
  constexpr EightTokens(const LaneSymbols& symbols, uint32_t first)
      : tokens_{symbols.tokens + first}, contexts_{symbols.contexts + first} {}
  constexpr uint8_t token(uint32_t at) const { return tokens_[at]; }
  constexpr uint8_t context(uint32_t at) const { return contexts_[at]; }

 private:
  const uint8_t* tokens_ = nullptr;
  const uint8_t* contexts_ = nullptr;
#endif
};

template <class T>
using ByTableAndSymbol = std::array<std::array<T, symbol_count>, table_count>;

// The numbers stop once a lane is too long, and the tokens then still fit.
inline constexpr uint32_t lane_capacity = most_lane_words + lane_runs * slot_bits / 32 + 8;

struct LaneWriter {
  constexpr uint32_t runs_in(uint32_t lane) const { return min_of(runs - lane * lane_runs, lane_runs); }
  constexpr uint32_t* words_of(uint32_t lane) const { return words + size_t{lane} * lane_capacity; }

  STREAK_HOST_DEVICE void encode(uint32_t lane) const {
    RansWriter writer = encode_numbers(lane);
    const auto& tables = *entries;
    const uint8_t* tokens = symbols.tokens + size_t{lane} * lane_runs;
    const uint8_t* contexts = symbols.contexts + size_t{lane} * lane_runs;
    uint32_t left = runs_in(lane);
    for (; left % 8 != 0; --left) {
      writer.put_symbol(tables[contexts[left - 1]][tokens[left - 1]]);
      writer.flush();
    }
    const auto load = [&] { return EightTokens{symbols, lane * lane_runs + max_of(left, 8) - 8}; };
    for (EightTokens next = load(); left > 0;) {
      const EightTokens eight = next;
      left -= 8;
      next = load();  // A turn ahead.
      unrolled<4>([&](uint32_t pair) {
        for (const uint32_t at : {7 - 2 * pair, 6 - 2 * pair})
          writer.put_symbol(tables[eight.context(at)][eight.token(at)]);
        writer.flush();
      });
    }
    sizes[lane] = writer.finish(words_of(lane));
  }

  // They come before the tokens, since a lane is written from its last symbol to its first.
  STREAK_HOST_DEVICE RansWriter encode_numbers(uint32_t lane) const {
    RansWriter writer{words_of(lane)};
    const uint32_t* const limit = words_of(lane) + most_lane_words;
    const NumberLists lists = symbols.numbers_of(lane);
    for (uint32_t table = table_count - 1; table >= context_count; --table) {
      const auto& own_entries = (*entries)[table];
      uint32_t left = symbols.counts[lane][table];
      // Likewise loaded a turn ahead.
      const auto load = [&] { return left > 0 ? lists.at(table, left - 1) : 0; };
      for (uint32_t next = load(); left > 0 && !writer.has_passed(limit);) {
        const uint32_t number = next;
        --left;
        next = load();
        const uint32_t low_bits = low_bits_of_number(number);
        writer.put_bits(number & ((1U << low_bits) - 1), low_bits);
        if constexpr (RansWriter::bits_per_flush < most_low_bits + slot_bits) writer.flush();
        writer.put_symbol(own_entries[number_symbol(number, low_bits)]);
        writer.flush();
      }
    }
    return writer;
  }

  LaneSymbols symbols;
  const ByTableAndSymbol<EncodeEntry>* entries;
  uint32_t runs;
  uint32_t* words;  // `lane_capacity` for each lane.
  uint32_t* sizes;  // In bytes.
};

}  // namespace streak::codec::linked
