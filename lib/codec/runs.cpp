#include "codec/runs.hpp"

#include <utility>

#include "runs/items.hpp"
#include "support/simd.hpp"

namespace streak::codec {
namespace {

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

ByteView put_excesses(std::span<const uint32_t> lengths, ByteView length_bytes, std::span<std::byte> buffer) {
  Appender out{buffer};
  for_each_long_run(length_bytes, [&](size_t run) { out.varint(lengths[run] - long_length); });
  return out.written();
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

void put_values(const RunList& list, Coding coding, Workspace& workspace, PayloadWriter& out) {
  if (coding == Coding::runs) {
    out.section(list.values);
    return;
  }
  const auto plane = workspace.scratch.reserve(list.count());
  for (size_t byte = 0; byte < list.width; ++byte) {
    uint8_t last = 0;
    for (size_t run = 0; run < list.count(); ++run) {
      const auto now = std::to_integer<uint8_t>(list.values[run * list.width + byte]);
      plane[run] = static_cast<std::byte>(now - std::exchange(last, now));
    }
    out.section(plane);
  }
}

void take_differences(Cursor& payload, const RunStorage& list, Workspace& workspace) {
  const size_t count = list.lengths.size();
  for (size_t byte = 0; byte < list.width; ++byte) {
    const ByteView plane =
        take_section(payload, workspace.scratch.reserve(count), workspace, "a section of differences")
            .bytes(count, "the list of differences");
    uint8_t now = 0;
    for (size_t run = 0; run < count; ++run) {
      now = static_cast<uint8_t>(now + std::to_integer<uint8_t>(plane[run]));
      list.values[run * list.width + byte] = std::byte{now};
    }
  }
}

}  // namespace

bool differences_pay(const RunList& list, Workspace& workspace) {
  const size_t count = std::min(list.count(), workspace.level.sample_runs / 8);
  const RunList sample = list.middle(count);
  const auto size_as = [&](Coding coding) {
    PayloadWriter out{workspace.trial, workspace};
    put_values(sample, coding, workspace, out);
    return workspace.trial.size();
  };
  // Clearly, since in a longer list zstd finds more of the values again.
  return 4 * size_as(Coding::differences) < 3 * size_as(Coding::runs);
}

void pack_runs(const Runs& runs, Coding coding, Workspace& workspace, Payload& payload) {
  const RunList& list = runs.list;
  PayloadWriter out{payload, workspace};
  out.odd_bytes(runs);
  put_values(list, coding, workspace, out);
  const auto scratch = workspace.scratch.reserve(scratch_bytes(list.count(), runs.size / list.width));
  const auto length_bytes = scratch.first(list.count());
  decrement_to_bytes(list.lengths, length_bytes);
  out.section(length_bytes, workspace.level.predicts() ? Repeats::either : Repeats::likely);
  out.section(put_excesses(list.lengths, length_bytes, scratch.subspan(list.count())));
}

void unpack_runs(const FrameHeader& header, Cursor& payload, const RunStorage& list, Workspace& workspace) {
  const uint64_t start = payload.offset();
  const auto section = [&](std::span<std::byte> into, const char* what) {
    return take_section(payload, into, workspace, what);
  };
  if (header.coding == Coding::differences) {
    take_differences(payload, list, workspace);
  } else {
    copy_into(list.values,
              section(list.values, "the section of values").bytes(list.values.size(), "the list of values"));
  }
  const auto scratch = workspace.scratch.reserve(scratch_bytes(header.runs, header.items()));
  const ByteView length_bytes =
      section(scratch.first(header.runs), "the section of lengths").bytes(header.runs, "the list of lengths");
  const Cursor excesses = section(scratch.subspan(header.runs), "the section of long runs");

  const uint64_t covered = take_lengths(length_bytes, excesses, list.lengths);  // Engines rely on it.
  if (covered != header.items())
    refuse(start, "the runs cover {} items, but the frame has {}", covered, header.items());
}

}  // namespace streak::codec
