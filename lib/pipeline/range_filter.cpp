#include "pipeline/range_filter.hpp"

namespace streak::pipeline {

std::optional<FramePart> RangeFilter::take(format::Unpacker& unpacker) {
  // Even for no bytes one frame is taken, so that a file of another kind is refused.
  while (offset_ == 0 || offset_ < range_.end()) {
    const auto size = unpacker.take();
    if (!size) {
      range_.check_against(offset_);
      return std::nullopt;
    }
    FramePart part{.frame_offset = offset_, .frame_size = *size, .output_offset = bytes_taken()};
    offset_ += *size;
    part.start = std::max(range_.start, part.frame_offset) - part.frame_offset;
    part.size = bytes_taken() - part.output_offset;
    if (part.size > 0) return part;
  }
  reader_->stop_early();
  return std::nullopt;
}

}  // namespace streak::pipeline
