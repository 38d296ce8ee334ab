// Between the pipeline's frames and a RunSource, in both directions.
#pragma once

#include <thread>

#include "pipeline/context.hpp"
#include "runs/stream.hpp"

namespace streak::pipeline {

// One pass over an input: where it runs, what is asked for, and what was done.
class Pass {
 public:
  Pass(Context& context, io::Request asked) : request{std::move(asked)}, pipeline_{&Pipeline::of(context)} {}
  // With a borrowed context.
  explicit Pass(const Options& options);

  Pipeline& pipeline() const { return *pipeline_; }
  const Options& options() const { return pipeline_->options(); }
  // For plain bytes that do not go through the pipeline. It counts them, and now and then polls and tells the progress.
  void advance(uint64_t size);
  // Tells of the last ones.
  io::Report finish();

  io::Request request;
  io::Report report;

 private:
  std::optional<ContextPool::Lease> lease_;
  Pipeline* pipeline_;
  std::thread::id caller_ = std::this_thread::get_id();  // Only it polls.
  uint64_t untold_ = 0;
  size_t calls_ = 0;
};

// The items in a reader's plain bytes, after the header that the spec states. Throws unless their number is right.
class FrameSource final : public RunSource {
 public:
  FrameSource(ArraySpec array, std::shared_ptr<FrameReader> reader, Pass& pass)
      : RunSource{std::move(array)}, reader_{std::move(reader)}, pass_{&pass} {}

  std::optional<Frame> next() override;
  void write_to(RunSink& sink) override;
  bool write_some(RunSink& sink, uint64_t runs) override;

  FrameReader& reader() const { return *reader_; }
  // The frame that `next` last gave, as it was stored. Null if that was only a part of it.
  const codec::PackedFrame* packed() const { return is_cut_ ? nullptr : std::get_if<codec::PackedFrame>(&task_.frame); }

 private:
  class Adapter;

  std::optional<Frame> items_in(const Frame& frame);
  void check_size(uint64_t size) const;

  std::shared_ptr<FrameReader> reader_;
  Pass* pass_;
  uint64_t position_ = 0;
  bool is_cut_ = false;
  bool has_ended_ = false;
  Buffer cut_items_;
  engine::DecodeTask task_;
  FrameBuffers buffers_;
  std::unique_ptr<engine::ThreadState> thread_;
};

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

// Writes one .strk stream: the record of these attributes, the header, and the source's items.
void pack(RunSource& source, const Attributes& record, ByteView header, io::Sink& sink, Pass& pass);

}  // namespace streak::pipeline
