#pragma once

#include "pipeline/frame_source.hpp"
#include "runs/indexed_frame.hpp"

namespace streak::array {

// Serves a source's items as a SeekableInput does its plain bytes, but only forwards: no offset lies before the frame
// of the last one. So a box with positive steps takes one pass, with no copy of the whole. One thread at a time uses
// it.
class SequentialItems {
 public:
  // `open` is called at once.
  SequentialItems(const std::function<RunSourcePtr(pipeline::Pass&)>& open, const Options& options);

  const ArraySpec& spec() const { return source_->spec; }
  const Options& options() const { return options_; }

  void read(uint64_t offset, std::span<std::byte> out);
  std::shared_ptr<const IndexedFrame> frame_at(uint64_t offset);
  // Reads the rest, for the checks at the source's end.
  void finish();

 private:
  Options options_;
  pipeline::Pass pass_;
  RunSourcePtr source_;
  std::shared_ptr<const IndexedFrame> frame_;
  uint64_t end_ = 0;  // Of the frames that were taken.
};

}  // namespace streak::array
