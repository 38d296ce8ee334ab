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

std::optional<Estimate> Trials::estimate(Candidate candidate, size_t sample_runs) {
  // zstd's first levels differ most in what they make of short repeats. The others would take too long.
  use_level_for(candidate.coding);
  workspace_->level.zstd = std::min(workspace_->level.zstd, 3);
  if (candidate.coding != Coding::sparse) workspace_->level.is_thorough = false;
  const auto trial = pack_as(candidate.coding, with_stride(runs_->middle(sample_runs), candidate.stride));
  if (!trial) return std::nullopt;
  return Estimate{workspace_->trial.size(), trial->unpredicted};
}

bool Trials::pack(Candidate candidate) {
  use_level_for(candidate.coding);
  const auto trial = pack_as(candidate.coding, with_stride(*runs_, candidate.stride));
  if (!trial) return false;
  // A GPU unpacks `linked`, so `rows` has to be clearly smaller than that.
  const size_t margin = best_header_.coding == Coding::linked && candidate.coding == Coding::rows ? size() / 16 : 0;
  if (size() == 0 || workspace_->trial.size() < size() - margin) {
    best_header_ = trial->header;
    is_final_ = trial->is_final;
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

std::optional<Trials::Trial> Trials::pack_as(Coding coding, const Runs& runs) {
  Workspace& workspace = *workspace_;
  if (coding == Coding::sparse) return Trial{pack_sparse(runs, workspace, workspace.trial)};
  FrameHeader header{.coding = coding,
                     .layout = runs.layout(),
                     .runs = static_cast<uint32_t>(runs.list.count()),
                     .stride = static_cast<uint32_t>(runs.stride)};
  if (coding == Coding::runs) {
    if (level_->codings.has(Coding::differences) && differences_pay(runs.list, workspace))
      header.coding = Coding::differences;
    pack_runs(runs, header.coding, workspace, workspace.trial);
    return Trial{header};
  }
  const Labelling& labelled = labels_of(runs.list);
  if (coding == Coding::rows) return Trial{header, pack_rows(runs, labelled, workspace, workspace.trial)};
  if (coding == Coding::mixed)
    return pack_mixed(runs, labelled, workspace, workspace.trial) ? std::optional{Trial{header}} : std::nullopt;
  const auto packed = linked::pack(runs, labelled, workspace, workspace.trial);
  if (!packed) return std::nullopt;
  header.content_check = packed->content_check;
  return Trial{.header = header, .is_final = packed->is_final};
}

const Labelling& Trials::labels_of(const RunList& list) {
  if (!labelled_ || labelled_->runs.count != std::ssize(list.lengths)) labelled_ = label_runs(list, *workspace_);
  return *labelled_;
}

}  // namespace streak::codec
