#pragma once

#include "runs/indexed_frame.hpp"

namespace streak::pipeline {

// One input's share of the frames that the process keeps unpacked, up to the size that `set_cache_size` has set. Any
// thread may call it, and a frame lasts as long as anyone holds it.
class FrameCache {
 public:
  FrameCache() = default;
  FrameCache(const FrameCache&) = delete;
  FrameCache& operator=(const FrameCache&) = delete;
  ~FrameCache();

  // The one that holds this plain offset, or null.
  std::shared_ptr<const IndexedFrame> find(uint64_t offset) const;
  void insert(const std::shared_ptr<const IndexedFrame>& frame) const;
};

}  // namespace streak::pipeline
