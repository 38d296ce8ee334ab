// The `linked` coding: what its symbols mean. man/streak-linked.5.md is the specification.
//
// A run takes its value from a *parent* in the row above, and its end is coded as a move from the parent's. Nothing
// that is needed to read a symbol depends on another lane of runs, and all else is a sum along links. So a GPU can do
// both.
#pragma once

#include "codec/bits.hpp"

namespace streak::codec::linked {

inline constexpr uint32_t lane_runs = 512;
constexpr uint32_t lane_count(uint32_t runs) { return (runs + lane_runs - 1) / lane_runs; }

// Where a run has its value from. All but the first state their length.
enum class Kind : uint8_t { follows_parent, like_parent, like_run_before_last, new_label, listed_label };

constexpr bool has_parent(Kind kind) { return kind <= Kind::like_parent; }
constexpr bool is_root(Kind kind) { return kind >= Kind::new_label; }

// All that is coded of a run.
struct Step {
  Kind kind = Kind::follows_parent;
  uint32_t link = 0;  // A listed label; or the skip from the run after the last parent, as a zigzag.
  uint32_t amount =
      0;  // The length less one; or the move as a zigzag, where forward is as the parent's edge last went.
};

// The move that a step's amount stands for, modulo 2^32. An odd amount turns the edge, and this is the way after that.
constexpr uint32_t move_for(uint32_t amount, bool goes_left) {
  return goes_left ? -((amount + 1) / 2) : (amount + 1) / 2;
}

// A token is a step with a small link and amount. The largest that it can hold says that a number adds the rest.
inline constexpr uint32_t token_count = 57;
inline constexpr uint32_t most_skip = 7;
inline constexpr uint32_t most_move_in_line = 10;  // Without a skip.
inline constexpr uint32_t most_move_after_skip = 4;
// The tokens of a skip: one for a run that is like its parent, and then the moves.
inline constexpr uint32_t tokens_per_skip = most_move_after_skip + 2;
inline constexpr uint32_t like_parent_in_line = most_move_in_line + 4;

constexpr uint32_t most_move(uint32_t skip) { return skip == 0 ? most_move_in_line : most_move_after_skip; }

constexpr Step meaning_of(uint32_t token) {
  if (token <= most_move_in_line) return {.amount = token};
  if (token < like_parent_in_line) return {.kind = static_cast<Kind>(token - most_move_in_line + 1)};
  if (token == like_parent_in_line) return {.kind = Kind::like_parent};
  const uint32_t skip = 1 + (token - like_parent_in_line - 1) / tokens_per_skip;
  const uint32_t place = (token - like_parent_in_line - 1) % tokens_per_skip;
  return place == 0 ? Step{Kind::like_parent, skip} : Step{Kind::follows_parent, skip, place - 1};
}

constexpr uint32_t token_for(const Step& step) {
  if (!has_parent(step.kind)) return most_move_in_line - 1 + static_cast<uint32_t>(step.kind);
  const uint32_t skip = min_of(step.link, most_skip);
  const uint32_t move = min_of(step.amount, most_move(skip));
  if (skip == 0) return step.kind == Kind::like_parent ? like_parent_in_line : move;
  return like_parent_in_line + 1 + (skip - 1) * tokens_per_skip + (step.kind == Kind::like_parent ? 0 : 1 + move);
}

constexpr bool takes_move(const Step& token) {
  return token.kind == Kind::follows_parent && token.amount == most_move(token.link);
}
constexpr bool takes_length(const Step& token) { return token.kind != Kind::follows_parent; }
constexpr bool takes_link(const Step& token) { return token.link == most_skip || token.kind == Kind::listed_label; }

// Each symbol is coded by one of these tables. A token's is its context, which sums up the tokens just before.
enum Table : uint8_t {
  after_far_move,  // Also at a lane's start, and throughout a frame that has no contexts.
  after_near_move,
  after_one_still,
  after_two_still,
  after_more_still,
  after_one_return,
  after_more_returns,
  after_like_parent,
  after_root,
  // A lane has its tokens, and then the numbers that they take, table by table.
  moves,
  lengths,
  links,
  table_count
};

inline constexpr uint32_t context_count = moves;
inline constexpr uint32_t context_depth = 3;  // Tokens before these do not change it.
inline constexpr uint32_t most_near_token = 4;

constexpr Table context_after(uint32_t context, uint32_t token) {
  if (token == 0 && context == after_one_still) return after_two_still;
  if (token == 0) return context == after_two_still || context == after_more_still ? after_more_still : after_one_still;
  const Kind kind = meaning_of(token).kind;
  if (kind == Kind::follows_parent) return token <= most_near_token ? after_near_move : after_far_move;
  if (kind != Kind::like_run_before_last) return kind == Kind::like_parent ? after_like_parent : after_root;
  return context == after_one_return || context == after_more_returns ? after_more_returns : after_one_return;
}

// All of a token's next contexts in one word. A shift is quicker than a second load.
constexpr uint64_t contexts_after(uint32_t token) {
  uint64_t next = 0;
  for (uint32_t context = 0; context < context_count; ++context)
    next |= uint64_t{context_after(context, token)} << 4 * context;
  return next;
}
constexpr uint32_t context_in(uint64_t next_contexts, uint32_t context) { return next_contexts >> 4 * context & 15; }

// How many numbers of each table some tokens take: a lane's at most. Sums of them are sums of words.
struct NumberCounts {
  static constexpr uint32_t bits = 10;

  static constexpr NumberCounts of(const Step& token) {
    return {(takes_move(token) ? 1U : 0U) | (takes_length(token) ? 1U << bits : 0U) |
            (takes_link(token) ? 1U << 2 * bits : 0U)};
  }
  constexpr uint32_t operator[](uint32_t table) const { return word >> bits * (table - moves) & ((1U << bits) - 1); }
  constexpr void add(uint32_t table, uint32_t count) { word += count << bits * (table - moves); }

  uint32_t word;
};

// Where numbers are kept in memory. No run has both a move and a length, so those share an array from its two ends.
struct NumberLists {
  static constexpr size_t words_for(size_t runs) { return 2 * runs; }

  static constexpr int32_t direction(uint32_t table) { return table == lengths ? -1 : 1; }
  constexpr uint32_t* first(uint32_t table) const {
    return words + (table == moves ? 0 : runs - (table == lengths ? 1 : 0));
  }
  constexpr uint32_t& at(uint32_t table, uint32_t index) const {
    const int32_t place = direction(table) * static_cast<int32_t>(index);
    return first(table)[place];
  }

  uint32_t* words;
  uint32_t runs;
};

// A number below 2^26 is a symbol for its top three bits and their place, and then the other bits as they are.
inline constexpr uint32_t symbol_count = 100;
inline constexpr uint32_t most_low_bits = 23;

STREAK_HOST_DEVICE inline uint32_t low_bits_of_number(uint32_t number) { return floor_log2(number | 4) - 2; }
STREAK_HOST_DEVICE inline uint32_t number_symbol(uint32_t number) {
  return 4 * low_bits_of_number(number) + (number >> low_bits_of_number(number));
}
constexpr uint32_t low_bits_of_symbol(uint32_t symbol) { return max_of(symbol / 4, 1) - 1; }

// The content check is a sum over the runs, so it can be split in any way.
constexpr uint64_t mix(uint64_t word) {
  word *= 0xBF58476D1CE4E5B9;
  word = (word ^ word >> 32) * 0x94D049BB133111EB;
  return word ^ word >> 32;
}

// Of a value, given as its bytes 0 to 7 and 8 to 15.
constexpr uint64_t value_key(uint64_t low, uint64_t high) { return mix(low + mix(high) + 0x9E3779B97F4A7C15); }
constexpr uint64_t run_check(uint64_t key, uint32_t end) { return mix(key + end); }

STREAK_HOST_DEVICE inline uint64_t value_key(const std::byte* value, size_t width) {
  uint64_t low = 0;
  uint64_t high = 0;
  for (size_t at = 0; at < width; ++at) (at < 8 ? low : high) |= static_cast<uint64_t>(value[at]) << (at % 8 * 8);
  return value_key(low, high);
}

// The head and the tail count as runs that end where no other can.
STREAK_HOST_DEVICE inline uint64_t odd_bytes_check(const std::byte* head, size_t head_size, const std::byte* tail,
                                                   size_t tail_size) {
  return run_check(value_key(head, head_size), 0) + run_check(value_key(tail, tail_size), UINT32_MAX);
}

}  // namespace streak::codec::linked
