#include "format/strk/runs_coding.hpp"

#include "frame/changes.hpp"

namespace streak::strk {
namespace {

using format::Appender;
using format::Cursor;
using format::refuse;

// A length's byte is the length less one. The highest byte stands for this length or more.
constexpr uint32_t long_length = 256;

// For the length bytes, and then the excesses.
size_t scratch_bytes(size_t runs, size_t items) {
  return runs + std::min(runs, items / long_length) * Appender::max_varint_bytes;
}

// Calls `visit` with the number of each long run. It branches once for 64 runs, and not on their lengths.
template <class Visit>
void for_each_long_run(ByteView length_bytes, const Visit& visit) {
  constexpr uint64_t long_marks = ~uint64_t{0};
  size_t first = 0;
  for (; first + block_bytes <= length_bytes.size(); first += block_bytes) {
    const auto long_runs = ~nonzero_bytes([&](size_t at) { return load_word(&length_bytes[first + at]) ^ long_marks; });
    for (uint64_t left = long_runs; left != 0; left &= left - 1) {
      visit(first + static_cast<size_t>(std::countr_zero(left)));
    }
  }
  for (; first < length_bytes.size(); ++first) {
    if (length_bytes[first] == std::byte{long_length - 1}) visit(first);
  }
}

ByteView put_length_bytes(std::span<const uint32_t> lengths, std::span<std::byte> out) {
  std::ranges::transform(lengths, out.begin(), [](uint32_t length) {
    return static_cast<std::byte>(std::min<int32_t>(static_cast<int32_t>(length), long_length) - 1);
  });
  return out;
}

ByteView put_excesses(std::span<const uint32_t> lengths, ByteView length_bytes, std::span<std::byte> room) {
  Appender out{room};
  for_each_long_run(length_bytes, [&](size_t run) { out.varint(lengths[run] - long_length); });
  return out.written();
}

void take_values(Cursor section, std::span<std::byte> values) {
  const ByteView bytes = section.bytes(values.size(), "the list of values");
  if (bytes.data() != values.data()) std::ranges::copy(bytes, values.begin());
}

// Returns their sum, which cannot wrap: there are under 2^24 lengths, of under 2^29 each.
uint64_t take_lengths(ByteView length_bytes, Cursor excesses, std::span<uint32_t> lengths) {
  uint32_t short_sum = 0;
  std::ranges::transform(length_bytes, lengths.begin(), [&](std::byte byte) {
    const uint32_t length = std::to_integer<uint32_t>(byte) + 1;
    short_sum += length;
    return length;
  });
  uint64_t sum = short_sum;
  for_each_long_run(length_bytes, [&](size_t run) {
    const uint32_t excess = excesses.varint("a long run's length");
    lengths[run] += excess;
    sum += excess;
  });
  excesses.expect_end("the last long run");
  return sum;
}

}  // namespace

ByteView pack_runs(const Runs& runs, int zstd_level, PackingTools& tools) {
  const RunList& list = runs.list;
  const auto scratch = tools.scratch.reserve(scratch_bytes(list.count(), runs.size / list.width));
  const ByteView length_bytes = put_length_bytes(list.lengths, scratch.first(list.count()));
  const ByteView excesses = put_excesses(list.lengths, length_bytes, scratch.subspan(list.count()));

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
  const auto scratch = tools.scratch.reserve(scratch_bytes(header.runs, items));
  const auto section = [&](std::span<std::byte> into, const char* what) {
    return take_section(payload, into, tools.zstd, what);
  };

  const ByteView head = payload.bytes(header.layout.phase, "the head");
  const ByteView tail = payload.bytes(header.layout.tail_size(header.size), "the tail");
  take_values(section(list.values, "the section of values"), list.values);
  const ByteView length_bytes =
      section(scratch.first(header.runs), "the section of lengths").bytes(header.runs, "the list of lengths");
  const Cursor excesses = section(scratch.subspan(header.runs), "the section of long runs");
  payload.expect_end("the last section");

  const uint64_t covered = take_lengths(length_bytes, excesses, list.lengths);  // Engines rely on it.
  if (covered != items) refuse(start, "the runs cover {} items, but the frame has {}", covered, items);
  return {.size = header.size, .head = head, .list = list.first(header.runs), .tail = tail};
}

}  // namespace streak::strk
