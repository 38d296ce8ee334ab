#include "codec/sparse.hpp"

#include <array>
#include <utility>

#include "codec/checksum.hpp"
#include "runs/items.hpp"

namespace streak::codec {
namespace {

// Short runs are written with one store of this size, which may overshoot.
constexpr size_t store_bytes = 16;

// The four sections: for each long run the noise before it, its size and its value; and all the noise.
struct Content {
  ByteView gaps, sizes, values, noise;

  uint64_t check(Hasher& hasher) const { return hasher.checksum({gaps, sizes, values, noise}); }
};

struct SectionBuffers {
  SectionBuffers(Buffer& buffer, size_t plain_size, size_t width, size_t runs) {
    const size_t varints = runs * Appender::max_varint_bytes;
    BumpAllocator allocator{buffer, 2 * varints + runs * width + plain_size};
    gaps = allocator.allocate(varints);
    sizes = allocator.allocate(varints);
    values = allocator.allocate(runs * width);
    noise = allocator.allocate(plain_size);
  }

  std::span<std::byte> gaps, sizes, values, noise;
};

std::optional<ByteView> shrink_noise(ByteView noise, Workspace& workspace) {
  return workspace.compressor.shrink(noise, workspace.level.zstd, Repeats::likely);
}

class Cutter {
 public:
  Cutter(Buffer& scratch, size_t plain_size, size_t width, size_t least_run)
      : buffers_{scratch, plain_size + store_bytes, width, plain_size / least_run}, width_{width} {}

  std::byte* noise_start() const { return buffers_.noise.data(); }

  // The noise so far ends at `noise_end`.
  void cut(const std::byte* noise_end, ByteView value, size_t size) {
    gaps_.varint(static_cast<uint32_t>(noise_end - std::exchange(last_cut_, noise_end)));
    sizes_.varint(static_cast<uint32_t>(size));
    values_.bytes(value);
  }

  FrameHeader finish(ByteView noise, Workspace& workspace, Payload& payload) const {
    const Content content{gaps_.written(), sizes_.written(), values_.written(), noise};
    PayloadWriter out{payload, workspace};
    for (const ByteView part : {content.gaps, content.sizes, content.values}) out.section(part);
    out.section(noise, shrink_noise(noise, workspace));
    return {.coding = Coding::sparse,
            .layout = {.width = width_},
            .runs = static_cast<uint32_t>(content.values.size() / width_),
            .content_check = content.check(workspace.hasher)};
  }

 private:
  SectionBuffers buffers_;
  size_t width_;
  const std::byte* last_cut_ = buffers_.noise.data();
  Appender gaps_{buffers_.gaps};
  Appender sizes_{buffers_.sizes};
  Appender values_{buffers_.values};
};

template <size_t Width>
std::byte* cut_runs(const RunList list, size_t least_run, std::byte* noise, Cutter& cutter) {
  constexpr size_t at_once = store_bytes / Width;
  for (size_t run = 0; run < list.count(); ++run) {
    const size_t size = list.lengths[run] * Width;
    if (size >= least_run) {
      cutter.cut(noise, list.value(run), size);
      continue;
    }
    std::array<std::byte, at_once * Width> copies;
    for (size_t i = 0; i < at_once; ++i) std::memcpy(&copies[i * Width], &list.values[run * Width], Width);
    for (size_t at = 0; at < size; at += copies.size()) std::memcpy(noise + at, copies.data(), copies.size());
    noise += size;
  }
  return noise;
}

struct Extent {
  size_t begin = 0;
  size_t end = 0;
};

// The first long run of one byte from `from` on; an empty extent at the end if there is none.
Extent next_long_run(ByteView plain, size_t from, size_t least_run) {
  // Close enough that any long run holds two of these probes of eight bytes.
  const size_t step = least_run / 2 - 8;
  for (size_t at = from; at + step + 8 <= plain.size(); at += step) {
    const uint64_t word = load_word(&plain[at]);
    if (word != load_word(&plain[at + step]) || word != std::rotl(word, 8)) continue;
    Extent run{at, at + 8};
    while (run.begin > from && plain[run.begin - 1] == plain[at]) --run.begin;
    while (run.end + 8 <= plain.size() && load_word(&plain[run.end]) == word) run.end += 8;
    while (run.end < plain.size() && plain[run.end] == plain[at]) ++run.end;
    if (run.end - run.begin >= least_run) return run;
  }
  return {plain.size(), plain.size()};
}

// Without a copy. Nothing if zstd gains nothing.
std::optional<FrameHeader> pack_noise_alone(ByteView noise, Workspace& workspace, Payload& payload) {
  const auto packed = shrink_noise(noise, workspace);
  if (!packed) return std::nullopt;
  PayloadWriter out{payload, workspace};
  for (int empty_section = 0; empty_section < 3; ++empty_section) out.section({});
  out.section(noise, packed);
  return FrameHeader{.coding = Coding::sparse, .content_check = checksum(noise)};
}

// Runs of `least_run` bytes or more are cut out; that is at least 32.
FrameHeader cut_and_pack(const Runs& runs, size_t least_run, Workspace& workspace, Payload& payload) {
  Cutter cutter{workspace.scratch, runs.size, runs.list.width, least_run};
  std::byte* noise = std::ranges::copy(runs.head, cutter.noise_start()).out;
  noise = by_width(runs.list.width, [&](auto width) { return cut_runs<width()>(runs.list, least_run, noise, cutter); });
  noise = std::ranges::copy(runs.tail, noise).out;
  return cutter.finish({cutter.noise_start(), noise}, workspace, payload);
}

std::optional<FrameHeader> cut_and_pack(const Bytes& bytes, size_t least_run, Workspace& workspace, Payload& payload) {
  const ByteView plain = bytes.plain;
  Extent run = next_long_run(plain, 0, least_run);
  if (run.begin == plain.size()) return pack_noise_alone(plain, workspace, payload);
  Cutter cutter{workspace.scratch, plain.size(), 1, least_run};
  std::byte* noise = cutter.noise_start();
  for (size_t at = 0; at < plain.size(); at = run.end, run = next_long_run(plain, at, least_run)) {
    noise = std::ranges::copy(plain.subspan(at, run.begin - at), noise).out;
    if (run.end > run.begin) cutter.cut(noise, plain.subspan(run.begin, 1), run.end - run.begin);
  }
  return cutter.finish({cutter.noise_start(), noise}, workspace, payload);
}

Runs sample_of(const Runs& runs, const Level& level) {
  return runs.middle(std::min(runs.list.count(), 4 * level.sample_runs));
}

Bytes sample_of(const Bytes& bytes, const Level& level) {
  const size_t size = std::min(bytes.plain.size(), 32 * level.sample_runs);
  return {bytes.plain.subspan((bytes.plain.size() - size) / 2, size)};
}

// Cutting out shorter runs helps with scans. It hurts with padded records, where zstd has them inside its matches.
template <class Input>
size_t choose_least_run(const Input& input, Workspace& workspace, Payload& payload) {
  constexpr size_t surely_long = 1 * KiB;
  constexpr size_t maybe_long = 48;
  if (!workspace.level.is_thorough) return surely_long;
  const Input sample = sample_of(input, workspace.level);
  const int zstd = std::exchange(workspace.level.zstd, 1);
  const auto size_with = [&](size_t least_run) {
    const std::optional<FrameHeader> packed = cut_and_pack(sample, least_run, workspace, payload);
    return packed ? payload.size() : max_payload_bytes;
  };
  const bool more_cuts_pay = size_with(maybe_long) < size_with(surely_long);
  workspace.level.zstd = zstd;
  return more_cuts_pay ? maybe_long : surely_long;
}

}  // namespace

FrameHeader pack_sparse(const Runs& runs, Workspace& workspace, Payload& payload) {
  return cut_and_pack(runs, choose_least_run(runs, workspace, payload), workspace, payload);
}

std::optional<FrameHeader> pack_sparse(const Bytes& bytes, Workspace& workspace, Payload& payload) {
  return cut_and_pack(bytes, choose_least_run(bytes, workspace, payload), workspace, payload);
}

UnpackedSparse unpack_sparse(const FrameHeader& header, Cursor& payload, Buffer& buffer, Workspace& workspace) {
  const uint64_t start = payload.offset();
  const size_t width = header.layout.width;
  const SectionBuffers buffers{workspace.scratch, header.size, width, header.runs};
  Cursor gaps = take_section(payload, buffers.gaps, workspace, "the section of gaps");
  Cursor sizes = take_section(payload, buffers.sizes, workspace, "the section of sizes");
  Cursor values = take_section(payload, buffers.values, workspace, "the section of values");
  // Without runs, the noise is the frame.
  const auto plain = buffer.reserve_whole(header.size);
  Cursor noise = take_section(payload, header.runs > 0 ? buffers.noise : plain, workspace, "the section of noise");
  const uint64_t check = Content{gaps.rest(), sizes.rest(), values.rest(), noise.rest()}.check(workspace.hasher);

  auto left = plain;
  for (uint32_t run = 0; run < header.runs; ++run) {
    const ByteView gap = noise.bytes(gaps.varint("a gap"), "the noise before a run");
    const size_t size = sizes.varint("a run's size");
    if (size == 0 || gap.size() + size > left.size()) refuse(start, "run {} is empty, or passes the frame's end", run);
    std::ranges::copy(gap, left.begin());
    repeat_into(left.subspan(gap.size(), size), values.bytes(width, "a run's value"));
    left = left.subspan(gap.size() + size);
  }
  const ByteView last = noise.bytes(left.size(), "the noise at the end");
  for (const Cursor& section : {gaps, sizes, values, noise}) section.expect_end("the frame's end");
  if (header.runs == 0) return {.plain = last, .content_check = check};
  std::ranges::copy(last, left.begin());
  return {.plain = plain, .content_check = check};
}

}  // namespace streak::codec
