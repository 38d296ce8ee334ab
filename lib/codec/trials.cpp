#include "codec/trials.hpp"

#include "codec/linked/cpu.hpp"
#include "codec/mixed/mixed.hpp"
#include "codec/rows.hpp"
#include "codec/runs.hpp"
#include "codec/sparse.hpp"

namespace streak::codec {
namespace {

Runs with_stride(Runs runs, size_t stride) {
  if (std::exchange(runs.stride, stride) != stride) runs.slice_rows = 0;
  return runs;
}

// The default level has about the time that plain zstd takes. The fewer the runs, the more of that each gets.
int zstd_for_runs(const Runs& runs, const Level& level) {
  const size_t shrinkage = runs.size / (runs.list.count() * (runs.list.width + 1));
  if (!level.predicts()) return level.zstd;
  if (shrinkage >= 96) return std::max(level.zstd, 6);
  return shrinkage >= 11 || level.is_thorough ? level.zstd : 1;
}

}  // namespace

Trials::Trials(const Runs& runs, const Level& level, Payload& best, Workspace& workspace)
    : runs_{&runs}, level_{&level}, workspace_{&workspace}, best_payload_{&best} {
  best.clear();
}

void Trials::use_level_for(Coding coding) {
  workspace_->level = *level_;
  if (coding != Coding::sparse) workspace_->level.zstd = zstd_for_runs(*runs_, *level_);
}

std::optional<size_t> Trials::estimate(Candidate candidate, size_t sample_runs) {
  // zstd's first levels differ most in what they make of short repeats. The others would take too long.
  use_level_for(candidate.coding);
  workspace_->level.zstd = std::min(workspace_->level.zstd, 3);
  if (candidate.coding != Coding::sparse) workspace_->level.is_thorough = false;
  const Runs sample = with_stride(runs_->middle(sample_runs), candidate.stride);
  const bool was_final = is_final_;
  const bool suits = pack_as(candidate.coding == Coding::mixed ? Coding::rows : candidate.coding, sample).has_value();
  is_final_ = was_final;
  if (!suits) return std::nullopt;
  if (candidate.coding != Coding::mixed) return workspace_->trial.size();
  // Mixing a sample would take too long. It gains about a quarter on `rows`, where most values are found nearby.
  return 2 * unpredicted_ < sample_runs ? std::optional{workspace_->trial.size() * 3 / 4} : std::nullopt;
}

bool Trials::pack(Candidate candidate) {
  use_level_for(candidate.coding);
  const auto header = pack_as(candidate.coding, with_stride(*runs_, candidate.stride));
  if (!header) return false;
  // A GPU unpacks `linked`, so `rows` has to be clearly smaller than that.
  const size_t margin = best_header_.coding == Coding::linked && header->coding == Coding::rows ? size() / 16 : 0;
  if (size() == 0 || workspace_->trial.size() < size() - margin) {
    best_header_ = *header;
    std::swap(*best_payload_, workspace_->trial);
  }
  return true;
}

PackedFrame Trials::best() const {
  FrameHeader header = best_header_;
  header.size = runs_->size;
  header.payload_size = static_cast<uint32_t>(size());
  if (header.coding != Coding::sparse && header.coding != Coding::linked)
    header.content_check = workspace_->hasher.checksum(*runs_);
  return {header, *best_payload_};
}

std::optional<FrameHeader> Trials::pack_as(Coding coding, const Runs& runs) {
  Workspace& workspace = *workspace_;
  if (coding == Coding::sparse) return pack_sparse(runs, workspace, workspace.trial);
  FrameHeader header{.coding = coding,
                     .layout = runs.layout(),
                     .runs = static_cast<uint32_t>(runs.list.count()),
                     .stride = static_cast<uint32_t>(runs.stride)};
  if (coding == Coding::runs) {
    if (level_->codings.has(Coding::differences) && differences_pay(runs.list, workspace))
      header.coding = Coding::differences;
    pack_runs(runs, header.coding, workspace, workspace.trial);
  } else if (coding == Coding::rows) {
    unpredicted_ = pack_rows(runs, labels_of(runs.list), workspace, workspace.trial);
  } else if (coding == Coding::mixed) {
    if (!pack_mixed(runs, labels_of(runs.list), workspace, workspace.trial)) return std::nullopt;
  } else {
    const auto packed = linked::pack(runs, labels_of(runs.list), workspace, workspace.trial);
    if (!packed) return std::nullopt;
    header.content_check = packed->content_check;
    is_final_ = packed->is_final;
  }
  return header;
}

const Labelling& Trials::labels_of(const RunList& list) {
  if (!labelled_ || labelled_->runs.count != std::ssize(list.lengths)) labelled_ = label_runs(list, *workspace_);
  return *labelled_;
}

}  // namespace streak::codec
