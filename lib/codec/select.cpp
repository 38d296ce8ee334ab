#include "codec/select.hpp"

#include <numeric>
#include <utility>

#include "codec/bitpacked/cpu.hpp"
#include "codec/checksum.hpp"
#include "codec/detect_stride.hpp"
#include "codec/linked/choice.hpp"
#include "codec/trials.hpp"

namespace streak::codec {
namespace {

linked::LengthCounts count_lengths(std::span<const uint32_t> lengths) {
  uint32_t single = 0;
  uint32_t regular = 0;
  for (const uint32_t length : lengths) single += length == 1 ? 1U : 0U;
  for (size_t run = 2; run < lengths.size(); ++run) {
    regular += linked::LengthCounts::is_regular(lengths[run], lengths[run - 2]) ? 1U : 0U;
  }
  return {.runs = lengths.size(), .single = single, .regular = regular};
}

Runs with_stride(Runs runs, size_t stride) {
  if (std::exchange(runs.stride, stride) != stride) runs.slice_rows = 0;
  return runs;
}

// The stride that was found may be that of letters, or of slices.
Runs with_stride_by_margins(const Runs& runs) {
  const size_t stride = runs.stride_certainty == Certainty::sure ? find_stride_by_margins(runs.list) : 0;
  return stride != 0 ? with_stride(runs, stride) : runs;
}

// A slice can be more like the one before than a row is. Else 0.
size_t find_slice_stride(const Runs& runs) {
  return runs.stride_certainty == Certainty::given ? 0 : find_far_repeats(runs.list, runs.stride).slice;
}

Runs middle_of(const Runs& runs, size_t count) {
  const RunList part = runs.list.middle(count);
  return {.size = std::accumulate(part.lengths.begin(), part.lengths.end(), size_t{0}) * part.width,
          .list = part,
          .stride = runs.stride};
}

// Too large to be packed in several ways.
bool is_large(const Runs& runs, const Level& level) { return runs.list.count() > 4 * level.sample_runs; }

void try_for_noise(const Runs& runs, Trials& trials) {
  const Level& level = trials.level();
  if (!is_large(runs, level)) {
    trials.try_sparse(runs);
    trials.try_plain_runs(runs);
    if (runs.stride > 0) trials.try_rows(runs, Repeats::either, level.mix);
    return;
  }
  const Runs sample = middle_of(runs, level.sample_runs);
  trials.try_sparse(sample);
  const size_t as_sparse = trials.size();
  trials.try_plain_runs(sample);
  if (sample.stride > 0) trials.try_rows(sample, Repeats::chance);
  // The sparse coding is close to zstd alone, and so the safe choice: another has to be clearly better.
  const bool clearly_better = trials.size() < as_sparse - as_sparse / 8;
  trials.forget();
  if (!clearly_better) {
    trials.try_sparse(runs);
  } else if (predicts(trials.header().coding)) {
    trials.try_rows(runs, Repeats::either, level.mix);
  } else {
    trials.try_plain_runs(runs);
  }
}

// From level 3.
void try_every_prediction(const Runs& runs, Trials& trials) {
  const Level& level = trials.level();
  if (level.links()) trials.try_linked(runs);
  const size_t unpredicted = trials.try_rows(runs, Repeats::either, level.mix);
  const bool mostly_labels = 4 * unpredicted > runs.list.count() || 3 * unpredicted > trials.size();
  const bool periodic = 16 * trials.size() < runs.list.count();
  const bool has_mixed_well = trials.header().coding == Coding::mixed && !mostly_labels && !periodic;
  if (has_mixed_well && !find_far_repeats(runs.list, runs.stride).are_many) return;
  trials.try_plain_runs(runs);
  for (const size_t stride : {find_slice_stride(runs), with_stride_by_margins(runs).stride}) {
    if (stride == 0 || stride == runs.stride) continue;
    if (level.links()) trials.try_linked(with_stride(runs, stride));
    trials.try_rows(with_stride(runs, stride), Repeats::either);
  }
}

// The rest is the default level's, for a frame that `linked` has not settled. It has about as much time as plain zstd
// takes. This first step keeps the frame no larger than that, or level 1, would make it.
void try_without_rows(const Runs& runs, Trials& trials) {
  const Runs sample = middle_of(runs, std::min(runs.list.count(), trials.level().sample_runs));
  const auto is_short = [](uint32_t length) { return length <= 4; };
  if (2 * std::ranges::count_if(sample.list.lengths, is_short) <= std::ssize(sample.list.lengths)) {
    trials.try_plain_runs(runs);
    return;
  }
  const size_t plain = trials.size_as_plain_runs(sample);
  const size_t sparse = trials.size_as_sparse(sample);
  // A sample does not show far repeats, which zstd finds better where values and lengths stay together.
  const bool is_close = sparse < plain + plain / 5 && find_far_repeats(runs.list, runs.stride).are_many;
  if (sparse < plain || is_close) trials.try_sparse(runs);
  if (sparse >= plain || !is_large(runs, trials.level())) trials.try_plain_runs(runs);
}

// Whether a sample of some rows takes under `percent` of its size as plain runs. True if it would be much of the frame.
bool rows_promise(size_t percent, const Runs& runs, Trials& trials) {
  constexpr size_t fewest_rows = 4;
  const size_t row_runs = runs.list.count() * runs.stride * runs.list.width / runs.size;
  const size_t sample_runs = std::max(trials.level().sample_runs, fewest_rows * row_runs);
  if (2 * sample_runs > runs.list.count()) return true;
  const Runs sample = middle_of(runs, sample_runs);
  const size_t plain = trials.size_as_plain_runs(sample);
  return 100 * trials.size_as_rows(sample) < percent * plain;
}

bool linked_settles_at(size_t stride, const Runs& runs, Trials& trials) {
  return trials.try_linked(with_stride(runs, stride)) && trials.header().stride == stride;
}

// True if no other stride need be tried.
bool try_slices(const Runs& runs, Trials& trials) {
  // So little is left that following the slice before would not repay its time.
  if (is_large(runs, trials.level()) && 12 * trials.size() < runs.list.count()) return false;
  const size_t slice = find_slice_stride(runs);
  if (slice == 0) return false;
  const size_t size_before = trials.size();
  if (linked_settles_at(slice, runs, trials)) return true;
  const Runs by_slices = with_stride(runs, slice);
  if (rows_promise(88, by_slices, trials)) trials.try_rows(by_slices, Repeats::likely);
  return 4 * trials.size() < 3 * size_before;
}

void try_likely_predictions(const Runs& runs, Trials& trials) {
  if (runs.stride == 0 || try_slices(runs, trials)) return;
  // Where zstd has found nearly all again, it is very fast too. So the gain must be greater.
  if (is_large(runs, trials.level()) && 8 * trials.size() < runs.list.count()) {
    if (rows_promise(66, runs, trials)) trials.try_rows(runs, Repeats::likely);
    return;
  }
  Runs likeliest = with_stride_by_margins(runs);
  if (likeliest.stride != runs.stride && linked_settles_at(likeliest.stride, runs, trials)) return;
  if (trials.header().coding == Coding::linked) likeliest = with_stride(runs, trials.header().stride);
  if (rows_promise(88, likeliest, trials)) trials.try_rows(likeliest, Repeats::likely);
}

// Very few runs leave time for a higher level of zstd.
void search_further(const Runs& runs, Trials& trials) {
  static constexpr Level further{.frame_size = default_frame_size, .zstd = 9};
  if (96 * runs.list.count() * (runs.list.width + 1) > runs.size) return;
  trials.use_zstd_of(further);
  const Coding coding = trials.header().coding;
  if (coding == Coding::rows) trials.try_rows(with_stride(runs, trials.header().stride), Repeats::likely);
  if (coding == Coding::runs || coding == Coding::differences) trials.try_plain_runs(runs, coding);
}

// A GPU finishes only the frames that `linked` settles here. See engine/gpu/encode_kernels.cu.
void try_codings(const Runs& runs, Trials& trials) {
  const Level& level = trials.level();
  const auto counts = level.zstd > 0 ? count_lengths(runs.list.lengths) : linked::LengthCounts{};
  if (counts.is_noise()) {
    try_for_noise(with_stride_by_margins(runs), trials);
  } else if (level.exhaustive() && runs.stride > 0) {
    try_every_prediction(runs, trials);
  } else if (!level.links_only()) {
    trials.try_plain_runs(runs);
  } else if (counts.is_enlarged_noise() && 16 * counts.single < counts.runs) {  // With more, it is a smooth slope.
    try_without_rows(runs, trials);
    if (!is_large(runs, level)) try_likely_predictions(runs, trials);
  } else if (runs.stride == 0 || !trials.try_linked(runs) || runs.stride_certainty == Certainty::doubtful) {
    try_without_rows(runs, trials);
    try_likely_predictions(runs, trials);
    search_further(runs, trials);
  }
}

// Its check is of the payload.
PackedFrame plain_frame(FrameHeader header, ByteView payload) {
  header.payload_size = static_cast<uint32_t>(payload.size());
  header.content_check = CheckedPieces{header.coding, payload}.checksum();
  return {header, payload};
}

PackedFrame stored(ByteView plain) { return plain_frame({.coding = Coding::stored, .size = plain.size()}, plain); }

PackedFrame bitpack_or_store(const Runs& runs, Payload& payload, Workspace& workspace) {
  if (bitpacked::pack(runs, workspace, payload)) {
    const auto count = static_cast<uint32_t>(runs.list.count());
    return plain_frame({.coding = Coding::bitpacked, .layout = runs.layout(), .size = runs.size, .runs = count},
                       payload);
  }
  payload.resize(runs.size);
  std::byte* out = std::ranges::copy(runs.head, payload.data()).out;
  by_width(runs.list.width, [&](auto width) {
    for (size_t run = 0; run < runs.list.count(); ++run) {
      for (uint32_t left = runs.list.lengths[run]; left > 0; --left, out += width)
        std::memcpy(out, &runs.list.values[run * width], width);
    }
  });
  std::ranges::copy(runs.tail, out);
  return stored(payload);
}

}  // namespace

PackedFrame pack(const Fill& fill) {
  const ByteView pattern = fill.pattern();
  return plain_frame({.coding = Coding::fill, .layout = {.width = pattern.size()}, .size = fill.size(), .runs = 1},
                     pattern);
}

PackedFrame pack(const Bytes& bytes, const Level& level, Payload& payload, Workspace& workspace) {
  Trials trials{level, payload, workspace};
  if (level.zstd > 0) trials.try_sparse(bytes);
  if (!payload.empty() && payload.size() < bytes.plain.size()) return trials.best(bytes.plain.size());
  return stored(bytes.plain);
}

PackedFrame pack(const Runs& runs, const Level& level, Payload& payload, Workspace& workspace) {
  if (level.bitpack) return bitpack_or_store(runs, payload, workspace);
  Trials trials{level, payload, workspace};
  try_codings(runs, trials);
  PackedFrame packed = trials.best(runs.size);
  const bool has_check = packed.header.coding == Coding::sparse || packed.header.coding == Coding::linked;
  if (!has_check) packed.header.content_check = workspace.hasher.checksum(runs);
  return packed;
}

}  // namespace streak::codec
