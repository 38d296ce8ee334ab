// One frame's bytes to its packed form, and back to runs. The answers depend on nothing but the arguments, so every
// engine writes the same file.
#pragma once

#include "codec/detect_layout.hpp"
#include "codec/workspace.hpp"

namespace streak::codec {

// What a header states of a frame's items, in the terms of Options.
struct Hint {
  size_t width = 0;
  std::optional<size_t> stride;
};

struct EncodeParams {
  // The options come first. A stride counts items, so it holds only at the hint's width.
  EncodeParams with(const Hint& hint) const {
    if (width != 0 && width != hint.width) return *this;
    return {level, hint.width, stride ? stride : hint.stride};
  }

  const Level* level = levels.data();
  size_t width = 0;  // These two as in Options.
  std::optional<size_t> stride;
};

// A frame's plain bytes, wherever they lie. Each engine has its own.
class FrameInput : public SampleSource {
 public:
  using SampleSource::SampleSource;

  virtual ByteView read_all() = 0;
  // Nothing if there are too many. They last until the next call.
  virtual std::optional<RunList> find_runs(Layout layout, size_t most_runs) = 0;
};

// For the head and the tail of a frame's runs.
using OddBytes = std::array<std::byte, 2 * max_width>;

// Encoding is these two in turn. engine/gpu/encode_steps.cuh does as much of the same as it can on a GPU.
Frame find_frame(FrameInput& input, const EncodeParams& params, OddBytes& odd_bytes, Workspace& workspace);
// A fill stays as it is, since the next frame may carry it on. Any other payload lies in `payload`, or in the frame.
AnyFrame pack_frame(const Frame& frame, const EncodeParams& params, Payload& payload, Workspace& workspace);

// In place of the first, for runs that are known already: a fill, or the runs with the shape that the level uses.
Frame frame_of(const Runs& runs, const EncodeParams& params, Workspace& workspace);

// Refuses a frame that is malformed or fails its check. The result lies in `buffer`, or in the payload.
Frame unpack_frame(const AnyFrame& frame, Buffer& buffer, Workspace& workspace);

struct Unpacked {
  Frame frame;
  uint64_t content_check;
};

// The same, but it returns the check instead of comparing it.
Unpacked unpack_unchecked(const PackedFrame& packed, Buffer& buffer, Workspace& workspace);

}  // namespace streak::codec
