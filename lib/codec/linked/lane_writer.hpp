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
  __device__ EightTokens(const uint8_t* tokens, const uint8_t* contexts)
      : tokens_{load_aligned_word(tokens)}, contexts_{load_aligned_word(contexts)} {}
  constexpr uint8_t token(uint32_t at) const { return static_cast<uint8_t>(tokens_ >> 8 * at); }
  constexpr uint8_t context(uint32_t at) const { return static_cast<uint8_t>(contexts_ >> 8 * at); }

 private:
  uint64_t tokens_ = 0;
  uint64_t contexts_ = 0;
#else
  constexpr EightTokens(const uint8_t* tokens, const uint8_t* contexts) : tokens_{tokens}, contexts_{contexts} {}
  constexpr uint8_t token(uint32_t at) const { return tokens_[at]; }
  constexpr uint8_t context(uint32_t at) const { return contexts_[at]; }

 private:
  const uint8_t* tokens_ = nullptr;
  const uint8_t* contexts_ = nullptr;
#endif
};

// The numbers stop once a lane is too long, and the tokens then still fit.
inline constexpr uint32_t lane_capacity = most_lane_words + lane_runs * slot_bits / 32 + 8;

struct LaneWriter {
#ifdef __CUDA_ARCH__
  static constexpr uint32_t numbers_at_once = 4;
#else
  static constexpr uint32_t numbers_at_once = 1;
#endif

  constexpr uint32_t runs_in(uint32_t lane) const { return min_of(runs - lane * lane_runs, lane_runs); }
  constexpr uint32_t* words_of(uint32_t lane) const { return words + size_t{lane} * lane_capacity; }

  STREAK_HOST_DEVICE void encode(uint32_t lane) const {
    RansWriter writer = encode_numbers(lane);
    const auto& tables = *entries;
    const uint8_t* tokens = symbols.tokens + size_t{lane} * lane_runs;
    const uint8_t* contexts = symbols.contexts + size_t{lane} * lane_runs;
    uint32_t left = runs_in(lane);
    STREAK_UNROLL(1)
    for (; left % 8 != 0; --left) {
      writer.put_symbol(tables[contexts[left - 1]][tokens[left - 1]]);
      writer.flush();
    }
    // Tokens are loaded a turn ahead, and their entries before the first is needed.
    const auto load = [&] { return EightTokens{tokens + max_of(left, 8) - 8, contexts + max_of(left, 8) - 8}; };
    for (EightTokens next = load(); left > 0;) {
      std::array<EncodeEntry, 8> eight;
      unrolled<8>([&](uint32_t at) { eight[at] = tables[next.context(7 - at)][next.token(7 - at)]; });
      left -= 8;
      next = load();
      unrolled<4>([&](size_t pair) {
        writer.put_symbol(eight[2 * pair]);
        writer.put_symbol(eight[2 * pair + 1]);
        writer.flush();
      });
    }
    sizes[lane] = writer.finish_lane();
  }

  // They come before the tokens, since a lane is written from its last symbol to its first.
  STREAK_HOST_DEVICE RansWriter encode_numbers(uint32_t lane) const {
    RansWriter writer{words_of(lane)};
    const NumberLists lists = symbols.numbers_of(lane);
    STREAK_UNROLL(1)
    for (uint32_t table = table_count - 1; table >= context_count; --table) {
      const auto& own_entries = (*entries)[table];
      const auto put = [&](uint32_t number, const EncodeEntry& entry) {
        writer.put_bits(number, low_bits_of_number(number));
        if constexpr (RansWriter::bits_per_flush < most_low_bits + slot_bits) writer.flush();
        writer.put_symbol(entry);
        writer.flush();
      };
      const auto has_room = [&] { return writer.stored_bytes() <= 4 * most_lane_words; };
      // Likewise, some at a time. The first turn takes those that are left over.
      const ptrdiff_t back = -NumberLists::direction(table);
      uint32_t left = symbols.counts[lane][table];
      if (left == 0) continue;
      const uint32_t* next = &lists.at(table, left - 1);
      std::array<uint32_t, numbers_at_once> ahead;
      uint32_t count = (left - 1) % numbers_at_once + 1;
      unrolled<numbers_at_once>([&](uint32_t at) { ahead[at] = next[back * min_of(at, count - 1)]; });
      const auto take_ahead = [&] {
        const auto numbers = ahead;
        left -= count;
        if (left > 0) {
          next += back * count;
          unrolled<numbers_at_once>([&](uint32_t at) { ahead[at] = next[back * at]; });
        }
        return numbers;
      };
      if (count < numbers_at_once && has_room()) {
        const auto numbers = take_ahead();
        unrolled<numbers_at_once>([&](uint32_t at) {
          if (at < count) put(numbers[at], own_entries[number_symbol(numbers[at])]);
        });
      }
      for (count = numbers_at_once; left > 0 && has_room();) {
        const auto numbers = take_ahead();
        std::array<EncodeEntry, numbers_at_once> own;
        unrolled<numbers_at_once>([&](uint32_t at) { own[at] = own_entries[number_symbol(numbers[at])]; });
        unrolled<numbers_at_once>([&](uint32_t at) { put(numbers[at], own[at]); });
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
