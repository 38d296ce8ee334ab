#include "codec/trials.hpp"

#include <utility>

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

}  // namespace

Trials::Trials(const Level& level, Payload& best, Workspace& workspace)
    : level_{&level}, workspace_{&workspace}, best_payload_{&best} {
  workspace.level = &level;
  best.clear();
}

PackedFrame Trials::best(size_t plain_size) const {
  PackedFrame packed{.header = best_header_, .payload = *best_payload_};
  packed.header.size = plain_size;
  packed.header.payload_size = static_cast<uint32_t>(packed.payload.size());
  return packed;
}

template <class Input>
void Trials::try_sparse_from(const Input& input) {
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

void Trials::try_sparse(const Bytes& bytes) { try_sparse_from(bytes); }
void Trials::try_sparse(const Runs& runs) { try_sparse_from(runs); }

void Trials::try_plain_runs(const Runs& runs, std::optional<Coding> coding) {
  const Coding chosen = coding ? *coding : plain_coding(runs);
  pack_runs(runs, chosen, *workspace_, workspace_->trial);
  keep_if_smaller(header_for(runs, chosen));
}

bool Trials::try_linked(const Runs& runs) {
  const auto packed = linked::pack(runs, labels_of(runs.list), *workspace_, workspace_->trial);
  if (!packed) return false;
  FrameHeader header = header_for(runs, Coding::linked);
  header.content_check = packed->content_check;
  keep_if_smaller(header);
  return packed->is_final;
}

size_t Trials::try_rows(const Runs& runs, Repeats token_repeats, bool mix) {
  const Labelling& labelled = labels_of(runs.list);
  const size_t unpredicted = pack_rows(runs, labelled, token_repeats, *workspace_, workspace_->trial);
  keep_if_smaller(header_for(runs, Coding::rows));
  if (mix && 2 * unpredicted < runs.list.count() && pack_mixed(runs, labelled, *workspace_, workspace_->trial)) {
    keep_if_smaller(header_for(runs, Coding::mixed));
  }
  return unpredicted;
}

size_t Trials::size_as_sparse(const Runs& sample) {
  pack_sparse(sample, surely_long, *workspace_, workspace_->trial);
  return workspace_->trial.size();
}

size_t Trials::size_as_plain_runs(const Runs& sample) {
  pack_runs(sample, plain_coding(sample), *workspace_, workspace_->trial);
  return workspace_->trial.size();
}

size_t Trials::size_as_rows(const Runs& sample) {
  pack_rows(sample, labels_of(sample.list), Repeats::likely, *workspace_, workspace_->trial);
  return workspace_->trial.size();
}

Coding Trials::plain_coding(const Runs& runs) {
  return level_->predict && differences_pay(runs.list, *workspace_) ? Coding::differences : Coding::runs;
}

const Labelling& Trials::labels_of(const RunList& list) {
  if (!labelled_ || labelled_->runs.count != std::ssize(list.lengths)) labelled_ = label_runs(list, *workspace_);
  return *labelled_;
}

void Trials::keep_if_smaller(const FrameHeader& header) {
  // A GPU unpacks only `linked`, so `rows` has to be clearly smaller than that.
  const size_t size = best_payload_->size();
  const size_t margin = best_header_.coding == Coding::linked && header.coding == Coding::rows ? size / 16 : 0;
  if (size > 0 && size - margin <= workspace_->trial.size()) return;
  best_header_ = header;
  std::swap(*best_payload_, workspace_->trial);
}

}  // namespace streak::codec
