// Detects from small samples how a frame's bytes divide into items. The answer depends on nothing but the arguments.
#pragma once

#include "codec/layout_rules.hpp"

namespace streak::codec {

class SampleSource {
 public:
  SampleSource(uint64_t frame_offset, size_t frame_size) : offset{frame_offset}, size{frame_size} {}
  virtual ~SampleSource() = default;

  // The frame's bytes from `at` on, as many as `buffer` holds: there, or where they lie.
  virtual ByteView read(size_t at, std::span<std::byte> buffer) = 0;

  uint64_t offset;  // Of the frame in its stream: items are expected to line up with the stream's start.
  size_t size;
};

// From samples at fixed places. In both, a `given_width` of 0 allows any.
Guess guess_layout(SampleSource& source, size_t given_width, const Level& level);

// From samples at the boundaries of the runs that were `found` under the first guess. This finds the width of a small
// object on a wide background, which fixed places miss.
Layout refine_layout(SampleSource& source, size_t given_width, Layout first, const RunList& found);

}  // namespace streak::codec
