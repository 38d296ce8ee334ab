#pragma once

#include "codec/frame_codec.hpp"

namespace streak::codec {

// Where a stream is cut into frames, and what is known of their items. A .npy or NIfTI header gets frames of its own,
// so that it is quick to read, and states the width and the stride of those after it.
class FrameCutter {
 public:
  // It looks no further into a stream.
  static constexpr size_t start_bytes = 1 * KiB;

  explicit FrameCutter(size_t frame_size, ByteView start = {});

  size_t frame_size() const { return frame_size_; }
  uint64_t header_size() const { return header_size_; }
  // Of the frame that starts at this offset, unless the stream ends first.
  size_t size_at(uint64_t offset) const {
    return offset < header_size_ ? std::min<uint64_t>(header_size_ - offset, frame_size_) : frame_size_;
  }
  Hint hint_at(uint64_t offset) const { return offset < header_size_ ? Hint{} : hint_; }

 private:
  size_t frame_size_;
  uint64_t header_size_ = 0;
  Hint hint_;
};

}  // namespace streak::codec
