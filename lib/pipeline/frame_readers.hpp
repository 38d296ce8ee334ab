// FrameReaders of input that is not .strk data.
#pragma once

#include "pipeline/pass.hpp"
#include "runs/frame_builder.hpp"

namespace streak::pipeline {

// Pieces of plain bytes. The source must outlive it.
class PlainReader final : public FrameReader {
 public:
  explicit PlainReader(io::Source& source) : cursor_{source} {}

  std::optional<codec::AnyFrame> next(FrameBuffers& buffers) override;
  bool is_at_end() const override { return cursor_.source().size() == cursor_.position(); }
  uint64_t bytes_read() const override { return cursor_.position(); }
  io::Source* plain_source() override { return &cursor_.source(); }
  void prepare_to_pack(const Options& options) override { frame_size_ = frame_size(options); }
  void interrupt() noexcept override { cursor_.source().interrupt(); }

 private:
  io::SourceCursor cursor_;
  size_t frame_size_ = 256 * KiB;
};

// A reader that makes its own frames, in order.
class BuildingReader : public FrameReader {
 public:
  std::optional<codec::AnyFrame> next(FrameBuffers& buffers) final;
  bool is_at_end() const final { return builder_ && builder_->is_at_end(); }
  void prepare_to_pack(const Options& options) final;

  // Adds a bounded amount of work to `out`: a record, a row, a part of a chunk. False at the end.
  virtual bool add_more(FrameBuilder& out) = 0;
  // In place of `next`: all the plain bytes, without a copy. False, with nothing done, if some have been read.
  bool read_into(std::span<std::byte> plain, Pass& pass);
  // Unless the user has given a size.
  virtual size_t largest_frame(size_t wanted) const { return wanted; }

 protected:
  // The first plain bytes, which `next` will still give.
  std::vector<std::byte> peek_frames(size_t size);

  size_t width = 1;  // Of the items that are added.

 private:
  FrameBuilder& builder();

  std::optional<FrameBuilder> builder_;
};

}  // namespace streak::pipeline
