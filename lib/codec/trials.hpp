#pragma once

#include "codec/packed_frame.hpp"
#include "codec/palette.hpp"

namespace streak::codec {

// Packs a frame in one or more ways, and keeps the smallest.
class Trials {
 public:
  Trials(const Level& level, Payload& best, Workspace& workspace);

  const Level& level() const { return *level_; }
  // Of the smallest so far.
  const FrameHeader& header() const { return best_header_; }
  size_t size() const { return best_payload_->size(); }
  PackedFrame best(size_t plain_size) const;

  void forget() { best_payload_->clear(); }
  // For the sections of all later trials.
  void use_zstd_of(const Level& level) { workspace_->level = &level; }

  void try_sparse(const Bytes& bytes);
  void try_sparse(const Runs& runs);
  // As `runs` or `differences`, by a sample unless it is given.
  void try_plain_runs(const Runs& runs, std::optional<Coding> coding = std::nullopt);
  // True if it went so well that no other coding need be tried.
  bool try_linked(const Runs& runs);
  // Returns the number of runs whose value was not found nearby. With `mix`, also tries `mixed` unless that is half.
  size_t try_rows(const Runs& runs, Repeats token_repeats, bool mix = false);

  // These keep nothing.
  size_t size_as_sparse(const Runs& sample);
  size_t size_as_plain_runs(const Runs& sample);
  size_t size_as_rows(const Runs& sample);

 private:
  template <class Input>
  void try_sparse_from(const Input& input);
  Coding plain_coding(const Runs& runs);
  const Labelling& labels_of(const RunList& list);
  void keep_if_smaller(const FrameHeader& header);

  const Level* level_;
  Workspace* workspace_;
  Payload* best_payload_;  // Empty until something has been tried.
  FrameHeader best_header_;
  std::optional<Labelling> labelled_;  // Of the frame or of its sample, which has fewer runs.
};

}  // namespace streak::codec
