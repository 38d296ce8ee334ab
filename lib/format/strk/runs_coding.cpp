#include "format/strk/runs_coding.hpp"

#include <array>

namespace streak::strk {
namespace {

using format::Appender;
using format::Cursor;
using format::refuse;

// A length's byte is the length less one. The highest byte stands for this length or more.
constexpr uint32_t long_length = 256;
constexpr size_t batch_runs = 1024;

size_t max_excess_bytes(size_t runs, size_t items) {
  return std::min(runs, items / long_length) * Appender::max_varint_bytes;
}

// The places of the long ones among up to `batch_runs` lengths.
class LongRuns {
 public:
  explicit LongRuns(std::span<const uint32_t> lengths) {
    size_t count = 0;
    for (size_t run = 0; run < lengths.size(); ++run) {
      places_[count] = static_cast<uint16_t>(run);
      count += lengths[run] >= long_length ? 1 : 0;
    }
    count_ = count;
  }

  auto begin() const { return places_.begin(); }
  auto end() const { return places_.begin() + count_; }

 private:
  std::array<uint16_t, batch_runs> places_;
  size_t count_;
};

template <class Length>
std::span<Length> batch_at(std::span<Length> lengths, size_t first) {
  return lengths.subspan(first, std::min(batch_runs, lengths.size() - first));
}

ByteView put_length_bytes(std::span<const uint32_t> lengths, std::span<std::byte> out) {
  std::ranges::transform(lengths, out.begin(),
                         [](uint32_t length) { return static_cast<std::byte>(std::min(length, long_length) - 1); });
  return out;
}

ByteView put_excesses(std::span<const uint32_t> lengths, std::span<std::byte> room) {
  Appender out{room};
  for (size_t first = 0; first < lengths.size(); first += batch_runs) {
    const auto batch = batch_at(lengths, first);
    for (const size_t run : LongRuns{batch}) out.varint(batch[run] - long_length);
  }
  return out.written();
}

void take_values(Cursor section, std::span<std::byte> values) {
  const ByteView bytes = section.bytes(values.size(), "the list of values");
  if (bytes.data() != values.data()) std::ranges::copy(bytes, values.begin());
}

void take_length_bytes(Cursor section, std::span<uint32_t> lengths) {
  std::ranges::transform(section.bytes(lengths.size(), "the list of lengths"), lengths.begin(),
                         [](std::byte byte) { return std::to_integer<uint32_t>(byte) + 1; });
}

void take_excesses(Cursor section, std::span<uint32_t> lengths) {
  for (size_t first = 0; first < lengths.size(); first += batch_runs) {
    const auto batch = batch_at(lengths, first);
    for (const size_t run : LongRuns{batch}) batch[run] += section.varint("a long run's length");
  }
  section.expect_end("the last long run");
}

}  // namespace

ByteView pack_runs(const Runs& runs, int zstd_level, PackingTools& tools) {
  const RunList& list = runs.list;
  const auto scratch = tools.scratch.reserve(list.count() + max_excess_bytes(list.count(), runs.size / list.width));
  const ByteView length_bytes = put_length_bytes(list.lengths, scratch.first(list.count()));
  const ByteView excesses = put_excesses(list.lengths, scratch.subspan(list.count()));

  Appender out{tools.payload.reserve(runs.head.size() + runs.tail.size() + section_bound(list.values.size()) +
                                     section_bound(length_bytes.size()) + section_bound(excesses.size()))};
  out.bytes(runs.head);
  out.bytes(runs.tail);
  for (const ByteView content : {list.values, length_bytes, excesses}) {
    put_section(out, content, tools.zstd, zstd_level);
  }
  return out.written();
}

Runs unpack_runs(const FrameHeader& header, Cursor payload, Buffer& room, UnpackingTools& tools) {
  const uint64_t start = payload.offset();
  const size_t items = (header.size - header.layout.phase) / header.layout.width;
  const RunRoom list{room, header.layout.width, header.runs};
  const auto section = [&](std::span<std::byte> into, const char* what) {
    return take_section(payload, into, tools.zstd, what);
  };

  const ByteView head = payload.bytes(header.layout.phase, "the head");
  const ByteView tail = payload.bytes(header.layout.tail_size(header.size), "the tail");
  take_values(section(list.values, "the section of values"), list.values);
  take_length_bytes(section(tools.scratch.reserve(header.runs), "the section of lengths"), list.lengths);
  take_excesses(section(tools.scratch.reserve(max_excess_bytes(header.runs, items)), "the section of long runs"),
                list.lengths);
  payload.expect_end("the last section");

  // Engines rely on this. The sum cannot wrap: there are under 2^24 lengths, of under 2^29 each.
  uint64_t covered = 0;
  for (const uint32_t length : list.lengths) covered += length;
  if (covered != items) refuse(start, "the runs cover {} items, but the frame has {}", covered, items);
  return {.size = header.size, .head = head, .list = list.first(header.runs), .tail = tail};
}

}  // namespace streak::strk
