#include "codec/rows.hpp"

#include <array>
#include <limits>
#include <utility>

namespace streak::codec {
namespace {

// A token is 32 * way + size. Ways 0 to 6 name a run by its distance from the expected one.
constexpr std::array<int, 7> skips{0, 1, 2, -1, -2, 3, 4};
constexpr int way_count = skips.size();
constexpr int way_step = 32;
// The sizes of those ways.
constexpr int most_move = 14;  // Sizes 0 to 28 are moves of -14 to 14.
constexpr int far_right = 29;
constexpr int far_left = 30;
constexpr int own_length = 31;
// The last way has two halves: a label from the list, and the label of the run before last. Both add the length less 1.
constexpr int listed_label = way_count * way_step;
constexpr int label_before_last = listed_label + 16;
constexpr int most_inline_length = 15;

// Tokens go to one of four sections, by the run above, so that each has its own Huffman code. Few would not repay it.
constexpr size_t context_count = 4;
constexpr ptrdiff_t runs_for_contexts = 8192;

// What both directions know of the row above.
class Above {
 public:
  // `trends` has a byte for each run, and one more.
  Above(const LabelledRuns& runs, size_t stride, std::span<std::byte> trends)
      : ends_{runs.ends},
        trends_{reinterpret_cast<uint8_t*>(trends.data()) + 1},
        stride_{static_cast<int32_t>(stride)},
        context_mask_{runs.count >= runs_for_contexts ? context_count - 1 : 0} {
    trends_[-1] = still;
  }

  ptrdiff_t expected() const { return expected_; }
  // Where a run's end falls one row down.
  int32_t end_below(ptrdiff_t run) const { return ends_[run] + stride_; }

  // A branch, or each token's section would have to wait for the run before to be worked out.
  size_t context(int32_t start) const {
    const bool nearly_over = end_below(expected_) - start <= 1;
    if (__builtin_expect_with_probability(static_cast<long>(nearly_over), 0, 0.999) != 0) return context_mask_;
    return trends_[expected_] & context_mask_;
  }

  void follow(ptrdiff_t run, ptrdiff_t followed, int32_t move) {
    trends_[run] = static_cast<uint8_t>(still + static_cast<int>(move > 0) - static_cast<int>(move < 0));
    expected_ = followed + 1;
  }

  // After a run that followed none, the next is expected to go with the run above its first item.
  void realign(ptrdiff_t run) {
    trends_[run] = still;
    const int32_t next = ends_[run];
    expected_ = std::max<ptrdiff_t>(expected_, 0);
    while (expected_ > 0 && end_below(expected_ - 1) > next) --expected_;
    while (end_below(expected_) <= next) ++expected_;
  }

 private:
  static constexpr uint8_t still = 1;

  const int32_t* ends_;
  uint8_t* trends_;  // Whether each run's end moved left (0), stayed, or moved right (2).
  int32_t stride_;
  size_t context_mask_;
  ptrdiff_t expected_ = -1;
};

// The sections, in one buffer. Only what is used of them is ever touched.
struct SectionBuffers {
  SectionBuffers(Buffer& buffer, size_t runs, size_t leading_bytes) {
    const size_t varints = runs * Appender::max_varint_bytes;
    BumpAllocator allocator{buffer, leading_bytes + (context_count + 1) * runs + 1 + 3 * varints};
    leading = allocator.allocate(leading_bytes);
    trends = allocator.allocate(runs + 1);
    for (auto& section : tokens) section = allocator.allocate(runs);
    for (auto* section : {&moves, &lengths, &labels}) *section = allocator.allocate(varints);
  }

  std::span<std::byte> leading, trends, moves, lengths, labels;
  std::array<std::span<std::byte>, context_count> tokens;
};

struct Escapes {
  Appender moves, lengths, labels;
  Label next_label = 0;
  size_t listed = 0;
};

struct Match {
  int way = -1;
  int32_t move = 0;
};

// The run above with the same label whose end is nearest, with a preference for the expected one.
Match best_match(const LabelledRuns& runs, ptrdiff_t run, const Above& above) {
  int32_t least_cost = std::numeric_limits<int32_t>::max();
#pragma GCC unroll 7
  for (int way = 0; way < way_count; ++way) {
    // This run itself stands in for those after it, which the decoder does not have.
    const ptrdiff_t other = std::min(above.expected() + skips[static_cast<size_t>(way)], run);
    const int32_t move = runs.ends[run] - above.end_below(other);
    const int32_t unusable = -static_cast<int32_t>(other == run || runs.labels[other] != runs.labels[run]);
    const int32_t cost = (8 * (2 * std::abs(move) + (way > 0 ? 3 + way : 0)) + way) | (unusable & 0x7FFFFFFF);
    least_cost = std::min(least_cost, cost);
  }
  if (least_cost == std::numeric_limits<int32_t>::max()) return {};
  const int way = least_cost % 8;  // Which the cost carries in its low bits.
  return {.way = way, .move = runs.ends[run] - above.end_below(above.expected() + skips[static_cast<size_t>(way)])};
}

int move_token(Match match, Escapes& escapes) {
  const int way = match.way * way_step;
  if (std::abs(match.move) <= most_move) return way + most_move + match.move;
  escapes.moves.varint(static_cast<uint32_t>(std::abs(match.move) - most_move - 1));
  return way + (match.move > 0 ? far_right : far_left);
}

int length_token(const LabelledRuns& runs, ptrdiff_t run, int way, Escapes& escapes) {
  const int32_t length = runs.ends[run] - runs.ends[run - 1];
  const Label label = runs.labels[run];
  const bool returns = label == runs.labels[run - 2];
  if (way >= 0 && (!returns || length > most_inline_length)) {
    escapes.lengths.varint(static_cast<uint32_t>(length - 1));
    return way * way_step + own_length;
  }
  if (length > most_inline_length) escapes.lengths.varint(static_cast<uint32_t>(length - most_inline_length - 1));
  if (!returns) {
    const bool is_new = label == escapes.next_label;
    escapes.labels.varint(is_new ? 0 : label + 1);
    escapes.next_label += is_new ? 1 : 0;
    ++escapes.listed;
  }
  return (returns ? label_before_last : listed_label) + std::min(length - 1, most_inline_length);
}

// Returns where each context's tokens end.
std::array<std::byte*, context_count> tokenise(LabelledRuns runs, Above above, const SectionBuffers& buffers,
                                               Escapes& escapes) {
  constexpr int32_t small_move = 3;  // Cheaper than any length, and too good to look further.
  std::array<std::byte*, context_count> tokens{};
  std::ranges::transform(buffers.tokens, tokens.begin(), [](auto buffer) { return buffer.data(); });
  for (ptrdiff_t run = 0; run < runs.count; ++run) {
    const int32_t start = runs.ends[run - 1];
    const ptrdiff_t expected = above.expected();
    std::byte* token = tokens[above.context(start)]++;
    const int32_t move = runs.ends[run] - above.end_below(expected);
    const auto misfit = (runs.labels[expected] ^ runs.labels[run]) | static_cast<Label>(std::abs(move) > small_move);
    if (misfit == 0) [[likely]] {
      *token = static_cast<std::byte>(most_move + move);
      above.follow(run, expected, move);
      continue;
    }
    const Match match = best_match(runs, run, above);
    if (match.way >= 0 && std::abs(match.move) < std::max(small_move + 1, runs.ends[run] - start)) {
      *token = static_cast<std::byte>(move_token(match, escapes));
      above.follow(run, expected + skips[static_cast<size_t>(match.way)], match.move);
    } else {
      *token = static_cast<std::byte>(length_token(runs, run, match.way, escapes));
      above.realign(run);
    }
  }
  return tokens;
}

class TokenReader {
 public:
  TokenReader(Cursor& payload, const SectionBuffers& buffers, Workspace& workspace) : start_{payload.offset()} {
    for (size_t context = 0; context < context_count; ++context) {
      tokens_[context] = take_section(payload, buffers.tokens[context], workspace, "a section of tokens").rest();
    }
    moves_ = take_section(payload, buffers.moves, workspace, "the section of moves");
    lengths_ = take_section(payload, buffers.lengths, workspace, "the section of lengths");
    labels_ = take_section(payload, buffers.labels, workspace, "the section of labels");
  }

  // Returns the number of labels.
  size_t read(LabelledRuns runs, Above above, int32_t items) {
    std::array<const std::byte*, context_count> next{};
    std::array<const std::byte*, context_count> last{};
    std::ranges::transform(tokens_, next.begin(), [](ByteView section) { return section.data(); });
    std::ranges::transform(tokens_, last.begin(), [](ByteView section) { return section.data() + section.size(); });
    int32_t start = 0;
    for (ptrdiff_t run = 0; run < runs.count; ++run) {
      const size_t context = above.context(start);
      if (next[context] == last[context]) refuse(start_, "run {} has no token", run);
      const int token = std::to_integer<int>(*next[context]++);
      const auto close = [&](int32_t end) {
        if (end <= start || end > items) refuse(start_, "run {} is empty, or passes the frame's end", run);
        runs.ends[run] = start = end;
      };
      const auto follow = [&](ptrdiff_t other, int32_t move) {
        runs.labels[run] = runs.labels[other];
        close(above.end_below(other) + move);
        above.follow(run, other, move);
      };
      const int size = token % way_step;
      // The usual token has a branch of its own, so that the next run need not wait to learn which one is above it.
      if (token < far_right && static_cast<size_t>(above.expected()) < static_cast<size_t>(run)) [[likely]] {
        follow(above.expected(), token - most_move);
      } else if (token < listed_label && size != own_length) {
        const ptrdiff_t other = run_above(token, above, run);
        follow(other, size < far_right ? size - most_move : far_move(size));
      } else {
        runs.labels[run] = token < listed_label ? runs.labels[run_above(token, above, run)] : label(token, runs, run);
        close(start + length(token));
        above.realign(run);
      }
    }
    if (start != items) refuse(start_, "the runs cover {} items, but the frame has {}", start, items);
    if (next != last) refuse(start_, "there are more tokens than runs");
    for (const Cursor& escapes : {moves_, lengths_, labels_}) escapes.expect_end("the last run");
    return next_label_;
  }

 private:
  ptrdiff_t run_above(int token, const Above& above, ptrdiff_t run) const {
    const ptrdiff_t other = above.expected() + skips[static_cast<size_t>(token / way_step)];
    if (static_cast<size_t>(other) >= static_cast<size_t>(run)) refuse(start_, "run {} follows no earlier run", run);
    return other;
  }

  int32_t far_move(int size) {
    const auto distance = static_cast<int32_t>(moves_.varint("a move")) + most_move + 1;
    return size == far_right ? distance : -distance;
  }

  int32_t length(int token) {
    const int part = token < listed_label ? 0 : token % 16;
    const bool whole = token >= listed_label && part < most_inline_length;
    return 1 + part + (whole ? 0 : static_cast<int32_t>(lengths_.varint("a length")));
  }

  Label label(int token, const LabelledRuns& runs, ptrdiff_t run) {
    const Label label = token >= label_before_last ? runs.labels[run - 2] : listed();
    if (label >= next_label_) refuse(start_, "run {} has a label that is not yet in use", run);
    return label;
  }

  Label listed() {
    const uint32_t entry = labels_.varint("a label");
    return entry == 0 ? next_label_++ : entry - 1;
  }

  uint64_t start_;
  std::array<ByteView, context_count> tokens_;
  Cursor moves_, lengths_, labels_;
  Label next_label_ = 0;
};

}  // namespace

size_t pack_rows(const Runs& runs, const Labelling& labelled, Workspace& workspace, Payload& payload) {
  const size_t count = runs.list.count();
  const SectionBuffers buffers{workspace.scratch, count, 0};
  Escapes escapes{
      .moves = Appender{buffers.moves}, .lengths = Appender{buffers.lengths}, .labels = Appender{buffers.labels}};
  const auto token_ends = tokenise(labelled.runs, {labelled.runs, runs.stride, buffers.trends}, buffers, escapes);

  PayloadWriter out{payload, workspace};
  out.odd_bytes(runs);
  out.section(labelled.palette);
  const Repeats token_repeats = workspace.level.is_thorough ? Repeats::either : Repeats::likely;
  for (size_t context = 0; context < context_count; ++context) {
    out.section({buffers.tokens[context].data(), token_ends[context]}, token_repeats);
  }
  for (const Appender& section : {escapes.moves, escapes.lengths, escapes.labels}) out.section(section.written());
  return escapes.listed;
}

void unpack_rows(const FrameHeader& header, Cursor& payload, const RunStorage& list, Workspace& workspace) {
  const size_t labelled_bytes = LabelledRuns::bytes_for(header.runs);
  const SectionBuffers buffers{workspace.scratch, header.runs, labelled_bytes + list.values.size()};
  const LabelledRuns runs{buffers.leading, header.runs};
  const Cursor palette = take_section(payload, buffers.leading.subspan(labelled_bytes), workspace, "the palette");
  const size_t label_count = TokenReader{payload, buffers, workspace}.read(runs, {runs, header.stride, buffers.trends},
                                                                           static_cast<int32_t>(header.items()));
  unlabel_runs(runs, label_count, palette, list);
}

}  // namespace streak::codec
