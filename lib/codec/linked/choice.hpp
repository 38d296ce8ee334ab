// The encoder's choices, which the host and a GPU must make alike. None binds a decoder.
#pragma once

#include <array>

#include "codec/linked/format.hpp"
#include "runs/items.hpp"

namespace streak::codec::linked {

struct Match {
  Kind kind;       // For any root, `listed_label`.
  int32_t parent;  // Or the run before last.
  int32_t move;
};

inline constexpr int32_t always_followed = 3;
inline constexpr int32_t most_followed = 1 << 20;

// Whether a move is cheaper to code than the length.
constexpr bool is_followed(int32_t move, int32_t length) {
  return (move < 0 ? -move : move) <= min_of(max_of(length - 1, always_followed), most_followed);
}

// Depends on no other run's match. `above` is the first run whose end, one row down, is not before this one's.
// `runs.end(i)` is 0 and `runs.alike(i, run)` is false for -2 and -1; both can be asked of one run past the last.
template <class Runs>
STREAK_HOST_DEVICE Match match_run(const Runs& runs, int32_t run, int32_t above, int32_t stride) {
  const int32_t target = runs.end(run) - stride;
  const auto is_parent = [&](int32_t other) { return runs.alike(other, run) && other < run; };
  const std::array are_parents{is_parent(above - 2), is_parent(above - 1), is_parent(above), is_parent(above + 1)};
  // Of the like runs among the four whose ends lie around that place, the one that ends nearest. No two are neighbours.
  const int32_t left = above - (are_parents[1] ? 1 : 2);
  const int32_t right = above + (are_parents[2] ? 0 : 1);
  const bool has_left = are_parents[0] || are_parents[1];
  const bool has_right = are_parents[2] || are_parents[3];
  const bool is_left_nearer = int64_t{target} - runs.end(left) <= int64_t{runs.end(right)} - target;
  const int32_t parent = has_left && (!has_right || is_left_nearer) ? left : right;
  const bool has_like = has_left || has_right;
  const int32_t move = has_like ? target - runs.end(parent) : 0;
  if (has_like && is_followed(move, runs.end(run) - runs.end(run - 1))) return {Kind::follows_parent, parent, move};
  if (runs.alike(run - 2, run)) return {Kind::like_run_before_last, run - 2, 0};
  return {has_like ? Kind::like_parent : Kind::listed_label, parent, 0};
}

// With more, the runs are hardly predicted, and zstd does better on their values.
constexpr bool has_few_roots(uint32_t runs, uint32_t roots) { return 4 * roots <= runs; }

// Fewer runs would not repay a table for each context.
inline constexpr uint32_t runs_for_contexts = 2048;

// A lane may take four bytes a run. If one needs more, the frame gets another coding.
inline constexpr uint32_t most_lane_words = lane_runs;

constexpr size_t repeat_scratch_bytes(size_t runs) { return runs / 4 + 1 * KiB; }

// Sequences of tokens that come again: tiles, glyphs, equal slices. Only zstd would find those.
struct TokenRepeats {
  // In label data, up to one sequence in 30 comes again by chance.
  constexpr bool are_some() const { return 16 * repeats > sequences + 16; }
  constexpr bool are_many() const { return 3 * repeats > sequences + 16; }

  uint32_t sequences = 0;
  uint32_t repeats = 0;
};

template <class Group>
STREAK_HOST_DEVICE TokenRepeats count_repeats(const uint8_t* tokens, uint32_t runs, Scratch scratch) {
  constexpr uint32_t length = 16;
  constexpr uint32_t anchor_bits = 5;   // Only one sequence in 32 is looked up, but each time that it comes.
  constexpr uint32_t fewest_moves = 8;  // Any with fewer comes again by chance, and costs little.
  if (runs < length + 8) return {};
  const uint32_t bits = max_of(bit_width(runs), 12);
  auto* seen = scratch.take<uint32_t>(1U << (bits - 5));
  Group::for_each(1U << (bits - 5), [&](uint32_t word) { seen[word] = 0; });
  uint32_t anchors = 0;
  uint32_t repeats = 0;
  const auto cut = [](uint64_t low, uint64_t high, uint32_t at) { return low >> 8 * at | high << 1 << (63 - 8 * at); };
  constexpr uint64_t ones = 0x0101010101010101;
  const auto nonzero_bytes = [](uint64_t word) { return ((word + 0x7F * ones) >> 7 & ones) * ones >> 56; };
  const auto look_up = [&](uint64_t hash) {
    const auto bit = static_cast<uint32_t>(scramble(hash ^ hash >> 32) >> (64 - bits));
    repeats += Group::atomic_or(seen[bit / 32], 1U << bit % 32) >> bit % 32 & 1;
    ++anchors;
  };
  Group::for_each((runs - length) / 8, [&](uint32_t word) {
    const uint8_t* own = tokens + 8 * size_t{word};
    const std::array words{load_aligned_word(own), load_aligned_word(own + 8), load_aligned_word(own + 16)};
    // Bytes of the product of all tokens and a constant. Each is a hash of the eight tokens up to its own.
    const __uint128_t first = words[0];
    const uint64_t hashes = scramble(words[1]) + static_cast<uint64_t>(first * scramble(1) >> 64);
    const uint64_t misses = (hashes >> (8 - anchor_bits) & ((1U << anchor_bits) - 1) * ones) ^ ones;
    for (uint64_t found = ~(misses + 0x7F * ones) >> 7 & ones; found != 0; found &= found - 1) {
      const auto at = static_cast<uint32_t>(((found - 1) & ~found & ones) * ones >> 56);
      const uint64_t low = cut(words[0], words[1], at);
      const uint64_t high = cut(words[1], words[2], at);
      if (nonzero_bytes(low) + nonzero_bytes(high) >= fewest_moves) look_up(value_hash(low, high));
    }
  });
  return {.sequences = Group::sum(anchors), .repeats = Group::sum(repeats)};
}

// A frame of many runs is given up after these, if they are full of repeats.
inline constexpr uint32_t trial_runs = 32 * KiB;

template <class Group>
STREAK_HOST_DEVICE bool starts_with_repeats(const uint8_t* tokens, uint32_t runs, Scratch scratch) {
  return runs > trial_runs && count_repeats<Group>(tokens, trial_runs, scratch).are_many();
}

// Whether a payload is so good that no other coding need be tried, if its tokens have no repeats.
constexpr bool is_final(uint32_t runs, uint32_t width, uint32_t roots, uint32_t size) {
  const bool is_mostly_labels = 3 * roots > size;
  const bool is_periodic = size < runs / 10;
  return !is_mostly_labels && !is_periodic && size <= runs * (width + sizeof(uint32_t));
}

}  // namespace streak::codec::linked
