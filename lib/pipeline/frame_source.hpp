// Between the pipeline's frames and a RunSource, in both directions.
#pragma once

#include "pipeline/pass.hpp"
#include "runs/stream.hpp"

namespace streak::pipeline {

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

// Writes one .strk stream: the record of these attributes, the header, and the source's items.
void pack(RunSource& source, const Attributes& record, ByteView header, io::Sink& sink, Pass& pass);

}  // namespace streak::pipeline
