// Chooses each frame's coding, and packs it.
#pragma once

#include "format/strk/record.hpp"
#include "format/strk/section.hpp"
#include "format/strk/tools.hpp"

namespace streak::strk {

// The header lacks its offset, which only the writer knows.
PackedFrame pack_fill(const Fill& fill);

class CodingChooser {
 public:
  explicit CodingChooser(const Level& level) : tools_{level} {}

  // The payload lies in `payload`, or in the frame.
  PackedFrame pack(const Bytes& bytes, Payload& payload);
  PackedFrame pack(const Runs& runs, Payload& payload);

 private:
  enum class Approach : uint8_t { sparse, plain, predicted };

  void try_codings(const Runs& runs);
  bool is_large(const Runs& runs) const;
  bool try_prediction(const Runs& runs);
  Approach best_for_sample(const Runs& runs);
  bool sample_is_predictable(const Runs& runs);
  void try_approach(Approach approach, const Runs& runs);
  size_t try_rows(const Runs& runs, Repeats token_repeats, bool mix);
  void try_plain_runs(const Runs& runs);
  template <class Input>
  void try_sparse(const Input& input);
  void keep_if_smaller(const FrameHeader& header);
  PackedFrame hand_over_best(size_t plain_size, Payload& payload);

  PackingTools tools_;
  Payload trial_;
  Payload best_payload_;  // Empty until something has been tried.
  FrameHeader best_header_;
};

}  // namespace streak::strk
