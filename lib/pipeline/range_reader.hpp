// The frames that hold a range of the plain bytes, as tasks.
#pragma once

#include "pipeline/frame_io.hpp"

namespace streak::pipeline {

class RangeReader {
 public:
  RangeReader(FrameReader& reader, io::Range range) : reader_{&reader}, range_{range}, offset_{reader.seek(range)} {}

  // Without its output. It skips the frames outside the range without unpacking them.
  std::optional<engine::DecodeTask> next(FrameBuffers& buffers) {
    // Even for no bytes one frame is read, so that a file of another kind is refused.
    while (offset_ == 0 || offset_ < end_of(range_)) {
      const auto frame = reader_->next(buffers);
      if (!frame) {
        check_range(range_, offset_);
        return std::nullopt;
      }
      engine::DecodeTask task{.frame = *frame, .offset = offset_, .start = std::max(range_.start, offset_) - offset_};
      offset_ += plain_size(*frame);
      if (size_of(task) > 0) return task;
    }
    reader_->stop_early();
    return std::nullopt;
  }

  // Of a task's bytes, within the range.
  uint64_t place_of(const engine::DecodeTask& task) const { return size_within(range_, task.offset); }
  uint64_t size_of(const engine::DecodeTask& task) const {
    return size_within(range_, task.offset + plain_size(task.frame)) - place_of(task);
  }

  uint64_t bytes_taken() const { return size_within(range_, offset_); }
  bool is_at_end() const { return reader_->is_at_end() || offset_ >= end_of(range_); }

 private:
  FrameReader* reader_;
  io::Range range_;
  uint64_t offset_;  // Of the next frame.
};

}  // namespace streak::pipeline
