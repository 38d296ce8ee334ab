#include "format/strk/runs_coding.hpp"

#include <utility>

#include "frame/changes.hpp"
#include "frame/wide_vectors.hpp"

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

void put_values(const RunList& list, Coding coding, PackingTools& tools, PayloadBuilder& out) {
  if (coding == Coding::runs) {
    out.section(list.values);
    return;
  }
  const auto plane = tools.scratch.reserve(list.count());
  for (size_t byte = 0; byte < list.width; ++byte) {
    uint8_t last = 0;
    for (size_t run = 0; run < list.count(); ++run) {
      const auto now = std::to_integer<uint8_t>(list.values[run * list.width + byte]);
      plane[run] = static_cast<std::byte>(now - std::exchange(last, now));
    }
    out.section(plane);
  }
}

void take_differences(Cursor& payload, const RunRoom& list, UnpackingTools& tools) {
  const size_t count = list.lengths.size();
  for (size_t byte = 0; byte < list.width; ++byte) {
    const ByteView plane = take_section(payload, tools.scratch.reserve(count), tools.zstd, "a section of differences")
                               .bytes(count, "the list of differences");
    uint8_t now = 0;
    for (size_t run = 0; run < count; ++run) {
      now = static_cast<uint8_t>(now + std::to_integer<uint8_t>(plane[run]));
      list.values[run * list.width + byte] = std::byte{now};
    }
  }
}

}  // namespace

bool differences_pay(const RunList& list, PackingTools& tools) {
  const size_t count = std::min(list.count(), tools.level.sample_runs / 8);
  const RunList sample = list.middle(count);
  const auto size_as = [&](Coding coding) {
    Payload payload;
    PayloadBuilder out{payload, tools.zstd};
    put_values(sample, coding, tools, out);
    return payload.size();
  };
  // Clearly, since in a longer list zstd finds more of the values again.
  return 4 * size_as(Coding::differences) < 3 * size_as(Coding::runs);
}

void pack_runs(const Runs& runs, Coding coding, PackingTools& tools, Payload& payload) {
  const RunList& list = runs.list;
  PayloadBuilder out{payload, tools.zstd};
  out.odd_bytes(runs);
  put_values(list, coding, tools, out);
  const auto scratch = tools.scratch.reserve(scratch_bytes(list.count(), runs.size / list.width));
  const ByteView length_bytes =
      with_wide_vectors([&] { return put_length_bytes(list.lengths, scratch.first(list.count())); });
  out.section(length_bytes, tools.level.predict ? Repeats::either : Repeats::likely);
  out.section(put_excesses(list.lengths, length_bytes, scratch.subspan(list.count())));
}

void unpack_runs(const FrameHeader& header, Cursor& payload, const RunRoom& list, UnpackingTools& tools) {
  const uint64_t start = payload.offset();
  const auto section = [&](std::span<std::byte> into, const char* what) {
    return take_section(payload, into, tools.zstd, what);
  };
  if (header.coding == Coding::differences) {
    take_differences(payload, list, tools);
  } else {
    take_values(section(list.values, "the section of values"), list.values);
  }
  const auto scratch = tools.scratch.reserve(scratch_bytes(header.runs, header.items()));
  const ByteView length_bytes =
      section(scratch.first(header.runs), "the section of lengths").bytes(header.runs, "the list of lengths");
  const Cursor excesses = section(scratch.subspan(header.runs), "the section of long runs");

  const uint64_t covered = take_lengths(length_bytes, excesses, list.lengths);  // Engines rely on it.
  if (covered != header.items())
    refuse(start, "the runs cover {} items, but the frame has {}", covered, header.items());
}

}  // namespace streak::strk
