#include "helpers/linked.hpp"

#include <fmt/format.h>

#include <streak/streak.hpp>

#include "codec/frame_codec.hpp"
#include "codec/linked/cpu_steps.hpp"
#include "codec/linked/writer.hpp"
#include "container/record.hpp"
#include "container/writer.hpp"
#include "io/sink.hpp"

namespace streak::test {
namespace {

using namespace codec::linked;

// Cells side by side, whose edges move by up to `most_move`. Some take a new value, or one that another has had.
Data random_mosaic(Random& random, size_t width, size_t stride, size_t rows, size_t most_move) {
  const size_t cell_size = random.between(2, std::min<size_t>(stride, 2 + 20 * most_move));
  std::vector<Data> values{random.bytes(width), random.bytes(width)};
  std::vector<std::pair<size_t, size_t>> cells(stride / cell_size);  // Each one's start and value.
  for (size_t cell = 0; cell < cells.size(); ++cell) cells[cell] = {cell * cell_size, cell % 2};
  const size_t lifetime = random.between(8, 200);
  Data data(width * stride * rows);
  for (size_t row = 0; row < rows; ++row) {
    for (auto& [start, value] : cells) {
      if (random.between(0, 2) == 0)
        start = std::min(std::max(start + random.between(0, 2 * most_move), most_move) - most_move, stride);
      if (random.between(0, lifetime) > 0) continue;
      value = random.pick<size_t>({values.size(), random.between(0, values.size() - 1)});
      if (value == values.size()) values.push_back(random.bytes(width));
    }
    for (size_t cell = cells.size(), end = stride; cell-- > 0;) {
      for (; end > cells[cell].first; --end)
        std::ranges::copy(values[cells[cell].second], &data[(row * stride + end - 1) * width]);
    }
  }
  return data;
}

// A frame's tokens and numbers, open to change.
class OpenFrame {
 public:
  explicit OpenFrame(const codec::FrameHeader& header)
      : header_{header},
        memory_(LaneSymbols::bytes_for(header.runs)),
        scratch_{memory_.data()},
        symbols{scratch_, header.runs} {}

  void read(ByteView payload) {
    const size_t odd_size = header_.layout.phase + header_.layout.tail_size(header_.size);
    odd_bytes_ = joined({payload.first(odd_size)});
    const codec::BitSource source{&payload[odd_size], static_cast<uint32_t>(payload.size() - odd_size)};
    const auto tables = std::make_unique<DecodeTables>();
    Outline outline;
    read_outline(source, header_.runs, width(), outline);
    read_tables(source, outline, *tables);
    palette.resize((outline.last_label + size_t{1}) * width());
    read_palette<SingleThread>(source, outline, width(), palette.data());
    std::array<uint32_t, 2> bounds{0, outline.size};
    for (uint32_t lane = 0; lane < lane_count(header_.runs); ++lane) {
      bounds = {bounds[1], bounds[1] + source.from(outline.lane_size_at(lane)).peek(outline.lane_size_bits)};
      LaneReader reader{*tables, source.bytes, bounds[1]};
      const uint32_t first = lane * lane_runs;
      const auto counts = reader.read_tokens(std::min(header_.runs - first, lane_runs),
                                             reinterpret_cast<uint32_t*>(symbols.tokens + first));
      reader.read_numbers(counts, symbols.numbers_of(lane));
    }
  }

  OwnedFrame write() const {
    for (uint32_t run = 0, context = 0; run < header_.runs; ++run) {
      if (run % lane_runs == 0) symbols.counts[run / lane_runs].word = context = 0;
      symbols.counts[run / lane_runs].word += NumberCounts::of(meaning_of(symbols.tokens[run])).word;
      symbols.contexts[run] = static_cast<uint8_t>(header_.runs >= runs_for_contexts ? context : 0);
      context = context_after(context, symbols.tokens[run]);
    }
    Data memory(write_scratch_bytes(header_.runs));
    codec::Payload payload;
    write_payload(symbols, header_.runs, palette, width(), odd_bytes_.size(), payload, {memory.data()});
    OwnedFrame frame{header_, joined({odd_bytes_, ByteView{payload}.subspan(odd_bytes_.size())})};
    frame.header.payload_size = static_cast<uint32_t>(payload.size());
    return frame;
  }

 private:
  uint32_t width() const { return static_cast<uint32_t>(header_.layout.width); }

  codec::FrameHeader header_;
  Data odd_bytes_;
  Data memory_;
  Scratch scratch_;

 public:
  LaneSymbols symbols;
  Data palette;
};

OwnedFrame with_symbol_changed(const OwnedFrame& frame, Random& random) {
  OpenFrame open{frame.header};
  open.read(frame.payload);
  const size_t last = frame.header.runs - 1;
  const auto run = random.pick<size_t>(
      {random.between(0, last), random.between(0, last), std::min(random.between(0, 3), last), last});
  if (random.between(0, 1) == 0) {
    open.symbols.tokens[run] = static_cast<uint8_t>(random.between(0, random.pick<size_t>({4, token_count - 1})));
  } else {
    const auto table = static_cast<uint32_t>(random.between(context_count, table_count - 1));
    uint32_t& number = open.symbols.numbers_of(static_cast<uint32_t>(run / lane_runs))
                           .at(table, static_cast<uint32_t>(random.between(0, 3)));
    number = static_cast<uint32_t>(random.pick<size_t>(
        {number + 1, number / 2, (1 << 26) - 1, random.between(0, size_t{1} << random.between(0, 25))}));
  }
  return open.write();
}

}  // namespace

Sample random_rows(uint64_t seed, size_t most_bytes) {
  Random random{seed};
  const size_t width = 1 + seed % max_width;
  const size_t items = std::max<size_t>(most_bytes / width >> random.pick<size_t>({0, 0, 1, 3, 6}), 200);
  const size_t stride = random.between(8, std::min(items / 20, random.pick<size_t>({40, 700, 700, 20'000})));
  const size_t rows = items / stride;
  const auto most_move = random.pick<size_t>({0, 1, 1, 5, 300});
  const Data head = random.bytes(random.pick<size_t>({0, 0, random.between(1, 40)}));
  const Data body = most_move == 0 ? random_volume(random, {.width = width, .stride = stride, .rows = rows})
                                   : random_mosaic(random, width, stride, rows, most_move);
  return {.bytes = joined({head, body, random.bytes(random.pick<size_t>({0, width - 1}))}),
          .width = width,
          .description =
              fmt::format("seed {}: {} rows of {} items, width {}, moves of {}", seed, rows, stride, width, most_move)};
}

OwnedFrame linked_frame(uint64_t seed, size_t most_bytes) {
  for (;; seed += 1000 * max_width) {
    OwnedFrame frame = first_frame(encode(random_rows(seed, most_bytes).bytes));
    if (frame.header.coding == codec::Coding::linked) return frame;
  }
}

OwnedFrame frame_of_steps(std::span<const Step> steps, uint32_t labels, uint32_t stride, size_t items) {
  OpenFrame open{
      {.coding = codec::Coding::linked, .size = items, .runs = static_cast<uint32_t>(steps.size()), .stride = stride}};
  for (uint32_t label = 0; label < labels; ++label) open.palette.push_back(static_cast<std::byte>(label));
  NumberCounts written{};
  for (uint32_t run = 0; run < steps.size(); ++run) {
    if (run % lane_runs == 0) written = {};
    const Step& step = steps[run];
    const Step token = meaning_of(open.symbols.tokens[run] = static_cast<uint8_t>(token_for(step)));
    const NumberLists lists = open.symbols.numbers_of(run / lane_runs);
    if (takes_move(token)) lists.at(moves, written[moves]) = step.amount - token.amount;
    if (takes_length(token)) lists.at(lengths, written[lengths]) = step.amount;
    if (takes_link(token)) lists.at(links, written[links]) = step.link - token.link;
    written.word += NumberCounts::of(token).word;
  }
  return with_check_mended(open.write());
}

OwnedFrame mutated(const OwnedFrame& frame, Random& random) {
  return random.between(0, 9) <= 5 ? with_bytes_changed(frame, random) : with_symbol_changed(frame, random);
}

}  // namespace streak::test
