#include "codec/select.hpp"

#include <numeric>
#include <utility>

#include "codec/checksum.hpp"
#include "codec/detect_stride.hpp"
#include "codec/linked/choice.hpp"
#include "codec/linked/cpu.hpp"
#include "codec/mixed/mixed.hpp"
#include "codec/rows.hpp"
#include "codec/runs.hpp"
#include "codec/sparse.hpp"

namespace streak::codec {
namespace {

// Cutting out shorter runs helps with scans. It hurts with padded records, where zstd has them inside its matches.
constexpr size_t surely_long = 1 * KiB;
constexpr size_t maybe_long = 48;

FrameHeader header_for(const Runs& runs, Coding coding) {
  return {.coding = coding,
          .layout = runs.layout(),
          .runs = static_cast<uint32_t>(runs.list.count()),
          .stride = static_cast<uint32_t>(predicts(coding) ? runs.stride : 0)};
}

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

// Packs a frame in one or more ways, and keeps the smallest.
class CodingSelector {
 public:
  CodingSelector(const Level& level, Payload& best, Workspace& workspace)
      : level_{&level}, workspace_{&workspace}, best_payload_{&best} {
    workspace.level = &level;
    best.clear();
  }

  PackedFrame best(size_t plain_size) const {
    PackedFrame packed{.header = best_header_, .payload = *best_payload_};
    packed.header.size = plain_size;
    packed.header.payload_size = static_cast<uint32_t>(packed.payload.size());
    return packed;
  }

  void try_codings(const Runs& runs) {
    const auto counts = level_->zstd > 0 ? count_lengths(runs.list.lengths) : linked::LengthCounts{};
    if (counts.is_noise()) {
      try_for_noise(with_stride_by_margins(runs));
    } else if (level_->exhaustive() && runs.stride > 0) {
      try_every_prediction(runs);
    } else if (!level_->links_only()) {
      try_plain_runs(runs);
    } else if (counts.is_enlarged_noise()) {
      try_without_rows(runs);
      if (!is_large(runs)) try_likely_predictions(runs);
    } else if (runs.stride == 0 || !try_linked(runs) || runs.stride_certainty == Certainty::doubtful) {
      try_without_rows(runs);
      try_likely_predictions(runs);
      search_further(runs);
    }
  }

  template <class Input>
  void try_sparse(const Input& input) {
    size_t least_run = surely_long;
    if (level_->exhaustive()) {
      workspace_->level = &levels[1];
      const auto size_with = [&](size_t run) {
        const std::optional<PackedSparse> packed = pack_sparse(input, run, *workspace_, workspace_->trial);
        return packed ? workspace_->trial.size() : max_payload_bytes;
      };
      const size_t with_more_cuts = size_with(maybe_long);
      if (with_more_cuts < size_with(surely_long)) least_run = maybe_long;
      workspace_->level = level_;
    }
    const std::optional<PackedSparse> packed = pack_sparse(input, least_run, *workspace_, workspace_->trial);
    if (!packed) return;
    keep_if_smaller({.coding = Coding::sparse,
                     .layout = {.width = packed->width},
                     .runs = packed->runs,
                     .content_check = packed->content_check});
  }

 private:
  // Too large to be packed in several ways.
  bool is_large(const Runs& runs) const { return runs.list.count() > 4 * level_->sample_runs; }

  void try_for_noise(const Runs& runs) {
    if (!is_large(runs)) {
      try_sparse(runs);
      try_plain_runs(runs);
      if (runs.stride > 0) try_rows(runs, Repeats::either, level_->mix);
      return;
    }
    const Runs sample = middle_of(runs, level_->sample_runs);
    try_sparse(sample);
    const size_t as_sparse = best_payload_->size();
    try_plain_runs(sample);
    if (sample.stride > 0) try_rows(sample, Repeats::chance, false);
    // The sparse coding is close to zstd alone, and so the safe choice: another has to be clearly better.
    const bool clearly_better = best_payload_->size() < as_sparse - as_sparse / 8;
    best_payload_->clear();
    if (!clearly_better) {
      try_sparse(runs);
    } else if (predicts(best_header_.coding)) {
      try_rows(runs, Repeats::either, level_->mix);
    } else {
      try_plain_runs(runs);
    }
  }

  void try_every_prediction(const Runs& runs) {
    if (level_->links()) try_linked(runs);
    const size_t unpredicted = try_rows(runs, Repeats::either, level_->mix);
    const size_t size = best_payload_->size();
    const bool mostly_labels = 4 * unpredicted > runs.list.count() || 3 * unpredicted > size;
    const bool periodic = 16 * size < runs.list.count();
    const bool has_mixed_well = best_header_.coding == Coding::mixed && !mostly_labels && !periodic;
    if (has_mixed_well && !find_far_repeats(runs.list, runs.stride).are_many) return;
    try_plain_runs(runs);
    for (const size_t stride : {find_slice_stride(runs), with_stride_by_margins(runs).stride}) {
      if (stride == 0 || stride == runs.stride) continue;
      if (level_->links()) try_linked(with_stride(runs, stride));
      try_rows(with_stride(runs, stride), Repeats::either, false);
    }
  }

  // The next three are the default level's, for a frame that `linked` has not settled. This one keeps it no larger than
  // level 1 or plain zstd would make it.
  void try_without_rows(const Runs& runs) {
    const Runs sample = middle_of(runs, std::min(runs.list.count(), level_->sample_runs));
    const auto is_short = [](uint32_t length) { return length <= 4; };
    if (2 * std::ranges::count_if(sample.list.lengths, is_short) <= std::ssize(sample.list.lengths)) {
      try_plain_runs(runs);
      return;
    }
    const size_t plain = size_as_plain_runs(sample);
    pack_sparse(sample, surely_long, *workspace_, workspace_->trial);
    const size_t sparse = workspace_->trial.size();
    // A sample does not show far repeats, which zstd finds better where values and lengths stay together.
    const bool is_close = sparse < plain + plain / 5 && find_far_repeats(runs.list, runs.stride).are_many;
    if (sparse < plain || is_close) try_sparse(runs);
    if (sparse >= plain || !is_large(runs)) try_plain_runs(runs);
  }

  void try_likely_predictions(const Runs& runs) {
    if (runs.stride == 0) return;
    // Where zstd has found nearly all again, it is very fast too.
    if (is_large(runs) && 8 * best_payload_->size() < runs.list.count()) {
      try_rows_if_promising(runs, 66);
      return;
    }
    const size_t slice = find_slice_stride(runs);
    size_t stride = with_stride_by_margins(runs).stride;
    if (const size_t other = slice != 0 ? slice : stride; other != runs.stride) {
      if (try_linked(with_stride(runs, other)) && best_header_.stride == other) return;
    }
    if (best_header_.coding == Coding::linked) stride = best_header_.stride;
    try_rows_if_promising(with_stride(runs, stride), 88);
  }

  // Very few runs leave time for a higher level of zstd.
  void search_further(const Runs& runs) {
    static constexpr Level further{.frame_size = default_frame_size, .zstd = 9};
    if (96 * runs.list.count() * (runs.list.width + 1) > runs.size) return;
    workspace_->level = &further;
    const Coding coding = best_header_.coding;
    if (coding == Coding::rows) try_rows(with_stride(runs, best_header_.stride), Repeats::likely, false);
    if (coding == Coding::runs || coding == Coding::differences) try_plain_runs(runs, coding);
  }

  // If a sample of some rows takes under `percent` of its size as plain runs, or would be much of the frame.
  void try_rows_if_promising(const Runs& runs, size_t percent) {
    constexpr size_t fewest_rows = 4;
    const size_t row_runs = runs.list.count() * runs.stride * runs.list.width / runs.size;
    const size_t sample_runs = std::max(level_->sample_runs, fewest_rows * row_runs);
    if (2 * sample_runs <= runs.list.count()) {
      const Runs sample = middle_of(runs, sample_runs);
      const size_t plain = size_as_plain_runs(sample);
      pack_rows(sample, labels_of(sample.list), Repeats::likely, *workspace_, workspace_->trial);
      if (100 * workspace_->trial.size() >= percent * plain) return;
    }
    try_rows(runs, Repeats::likely, false);
  }

  size_t size_as_plain_runs(const Runs& sample) {
    pack_runs(sample, plain_coding(sample), *workspace_, workspace_->trial);
    return workspace_->trial.size();
  }

  // True if no other coding need be tried.
  bool try_linked(const Runs& runs) {
    const auto packed = linked::pack(runs, labels_of(runs.list), *workspace_, workspace_->trial);
    if (!packed) return false;
    FrameHeader header = header_for(runs, Coding::linked);
    header.content_check = packed->content_check;
    keep_if_smaller(header);
    return packed->is_final;
  }

  const Labelling& labels_of(const RunList& list) {
    if (!labelled_ || labelled_->runs.count != std::ssize(list.lengths)) labelled_ = label_runs(list, *workspace_);
    return *labelled_;
  }

  // Returns the number of runs whose value was not found nearby.
  size_t try_rows(const Runs& runs, Repeats token_repeats, bool mix) {
    const Labelling& labelled = labels_of(runs.list);
    const size_t unpredicted = pack_rows(runs, labelled, token_repeats, *workspace_, workspace_->trial);
    keep_if_smaller(header_for(runs, Coding::rows));
    if (mix && 2 * unpredicted < runs.list.count() && pack_mixed(runs, labelled, *workspace_, workspace_->trial)) {
      keep_if_smaller(header_for(runs, Coding::mixed));
    }
    return unpredicted;
  }

  Coding plain_coding(const Runs& runs) {
    return level_->predict && differences_pay(runs.list, *workspace_) ? Coding::differences : Coding::runs;
  }

  void try_plain_runs(const Runs& runs) { try_plain_runs(runs, plain_coding(runs)); }

  void try_plain_runs(const Runs& runs, Coding coding) {
    pack_runs(runs, coding, *workspace_, workspace_->trial);
    keep_if_smaller(header_for(runs, coding));
  }

  void keep_if_smaller(const FrameHeader& header) {
    // A GPU unpacks only `linked`, so `rows` has to be clearly smaller than that.
    const size_t size = best_payload_->size();
    const size_t margin = best_header_.coding == Coding::linked && header.coding == Coding::rows ? size / 16 : 0;
    if (size > 0 && size - margin <= workspace_->trial.size()) return;
    best_header_ = header;
    std::swap(*best_payload_, workspace_->trial);
  }

  const Level* level_;
  Workspace* workspace_;
  Payload* best_payload_;  // Empty until something has been tried.
  FrameHeader best_header_;
  std::optional<Labelling> labelled_;  // Of the frame or of its sample, which has fewer runs.
};

}  // namespace

PackedFrame pack(const Fill& fill) {
  const ByteView pattern = fill.pattern();
  return {{.coding = Coding::fill,
           .layout = {.width = pattern.size()},
           .size = fill.size(),
           .payload_size = static_cast<uint32_t>(pattern.size()),
           .runs = 1,
           .content_check = checksum(pattern)},
          pattern};
}

PackedFrame pack(const Bytes& bytes, const Level& level, Payload& payload, Workspace& workspace) {
  CodingSelector selector{level, payload, workspace};
  if (level.zstd > 0) selector.try_sparse(bytes);
  if (!payload.empty() && payload.size() < bytes.plain.size()) return selector.best(bytes.plain.size());
  return {{.coding = Coding::stored,
           .size = bytes.plain.size(),
           .payload_size = static_cast<uint32_t>(bytes.plain.size()),
           .content_check = checksum(bytes.plain)},
          bytes.plain};
}

PackedFrame pack(const Runs& runs, const Level& level, Payload& payload, Workspace& workspace) {
  CodingSelector selector{level, payload, workspace};
  selector.try_codings(runs);
  PackedFrame packed = selector.best(runs.size);
  const bool has_check = packed.header.coding == Coding::sparse || packed.header.coding == Coding::linked;
  if (!has_check) packed.header.content_check = workspace.hasher.checksum(runs);
  return packed;
}

}  // namespace streak::codec
