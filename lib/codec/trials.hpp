#pragma once

#include "codec/packed_frame.hpp"
#include "codec/palette.hpp"

namespace streak::codec {

// A way to pack runs. `runs` stands for `differences` too.
struct Candidate {
  bool operator==(const Candidate&) const = default;

  Coding coding = Coding::runs;
  size_t stride = 0;
};

// Of a sample.
struct Estimate {
  size_t size = 0;
  size_t unpredicted = 0;  // For `rows`: the runs whose value was not found nearby.
};

// Packs one frame's runs in some ways, and keeps the smallest payload.
class Trials {
 public:
  Trials(const Runs& runs, const Level& level, Payload& best, Workspace& workspace);

  // Packs a sample from the frame's middle. Nothing if the coding does not suit it.
  std::optional<Estimate> estimate(Candidate candidate, size_t sample_runs);
  // False if the coding does not suit the runs. It gives up early then.
  bool pack(Candidate candidate);

  // Of the smallest so far: 0 if there is none.
  size_t size() const { return best_payload_->size(); }
  // Whether that is so good a `linked` payload that a GPU would keep it.
  bool is_final() const { return is_final_; }
  PackedFrame best() const;

 private:
  struct Trial {
    FrameHeader header;
    size_t unpredicted = 0;
    bool is_final = false;
  };

  void use_level_for(Coding coding);
  // Into the workspace's trial.
  std::optional<Trial> pack_as(Coding coding, const Runs& runs);
  const Labelling& labels_of(const RunList& list);

  const Runs* runs_;
  const Level* level_;
  Workspace* workspace_;
  Payload* best_payload_;
  FrameHeader best_header_;
  bool is_final_ = false;
  std::optional<Labelling> labelled_;  // Of the frame or of its sample, which has fewer runs.
};

}  // namespace streak::codec
