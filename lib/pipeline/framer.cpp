#include "pipeline/framer.hpp"

#include "detect/stride.hpp"

namespace streak::pipeline {

detect::Guess Framer::guess(const detect::Subject& cell) const {
  detect::Guess guess = detect::guess_layout(cell);
  guess.dense |= guess.noisy && wishes_.noise_as_bytes;
  return guess;
}

Frame Framer::frame_of(const Runs& runs) const {
  Frame frame = simplified(runs);
  if (auto* shaped = std::get_if<Runs>(&frame)) {
    if (wishes_.stride) shaped->stride = stride_ ? *stride_ : detect::find_stride(runs.list);
    if (wishes_.slices && shaped->stride > 0) shaped->slice_rows = detect::find_slice_rows(runs.list, shaped->stride);
  }
  return frame;
}

}  // namespace streak::pipeline
