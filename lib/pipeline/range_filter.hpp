#pragma once

#include "format/format.hpp"

namespace streak::pipeline {

// What a range holds of one frame.
struct FramePart {
  uint64_t frame_offset = 0;  // In all the plain bytes.
  uint64_t frame_size = 0;
  uint64_t start = 0;  // In the frame.
  uint64_t size = 0;
  uint64_t output_offset = 0;  // In the range.

  FramePart as_whole_frame() const { return {frame_offset + start, size, 0, size, output_offset}; }
};

// Takes a reader's frames, and passes over those outside a range without unpacking them.
class RangeFilter {
 public:
  RangeFilter(format::Reader& reader, io::Range range) : reader_{&reader}, range_{range}, offset_{reader.seek(range)} {}

  // Leaves the next frame in `unpacker`; nothing after the last.
  std::optional<FramePart> take(format::Unpacker& unpacker);

  uint64_t bytes_taken() const { return range_.size_within(offset_); }

 private:
  format::Reader* reader_;
  io::Range range_;
  uint64_t offset_;
};

}  // namespace streak::pipeline
