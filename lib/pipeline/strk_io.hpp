// The container's records as the pipeline's frames. A source or a sink must outlive its reader or writer.
#pragma once

#include <mutex>

#include "container/salvage.hpp"
#include "container/scanner.hpp"
#include "container/writer.hpp"
#include "io/sink.hpp"
#include "pipeline/frame_io.hpp"

namespace streak::pipeline {

// Reads the payloads of frames that a Scanner gave, and removes their XOR keys. A task whose payload cannot be read
// gets an error.
void load_payloads(std::span<engine::DecodeTask> tasks, Buffer& payloads,
                   const std::function<io::Source*(size_t task)>& source_of);

// What add_up_streams has found of an input that is read many times.
struct KnownStreams {
  std::optional<container::SizeHint> size;
  std::vector<container::StreamEnd> ends;
};

// Reads one or more joined streams.
class StrkReader final : public FrameReader {
 public:
  explicit StrkReader(io::Source& source, const KnownStreams* known = nullptr)
      : source_{&source}, known_{known}, scanner_{source} {}

  std::optional<codec::AnyFrame> next(FrameBuffers& buffers) override { return scanner_.next(buffers.payloads); }
  void load(std::span<engine::DecodeTask> tasks, FrameBuffers& buffers, engine::ThreadState& thread) override;
  bool can_batch() const override { return source_->size().has_value(); }
  bool is_at_end() const override { return scanner_.is_at_last_frame(); }
  uint64_t bytes_read() const override { return scanner_.position() - bytes_skipped_; }
  std::optional<container::SizeHint> size_hint() const override {
    return known_ != nullptr ? known_->size : container::add_up_streams(*source_);
  }
  uint64_t seek(io::Range range) override;
  void stop_early() override { scanner_.confirm(entry_after_range_); }
  void interrupt() noexcept override { source_->interrupt(); }

 private:
  io::Source* source_;
  const KnownStreams* known_;
  container::Scanner scanner_;
  uint64_t bytes_skipped_ = 0;
  std::optional<container::Totals> entry_after_range_;
};

// Reads every intact frame of a damaged file, and gives zeros for the rest.
class SalvageReader final : public FrameReader {
 public:
  // Throws if nothing is left. A source without a size is read into memory.
  explicit SalvageReader(io::Source& source);

  std::optional<codec::AnyFrame> next(FrameBuffers& buffers) override;
  void load(std::span<engine::DecodeTask> tasks, FrameBuffers& buffers, engine::ThreadState& thread) override;
  bool is_at_end() const override { return plain_offset_ == recovery_.plain_size; }
  uint64_t bytes_read() const override { return source_->size().value_or(0); }
  std::optional<container::SizeHint> size_hint() const override { return {{.plain_size = recovery_.plain_size}}; }

  void add_damage(io::Report& report) override;

 private:
  std::optional<io::MemorySource> held_;
  io::Source* source_;
  container::Recovery recovery_;
  size_t next_frame_ = 0;
  uint64_t plain_offset_ = 0;
  std::mutex mutex_;
  std::vector<io::Range> lost_;
};

// Writes one stream.
class StrkWriter final : public FrameWriter {
 public:
  StrkWriter(io::Sink& sink, const Attributes& attributes) : sink_{&sink}, writer_{sink, attributes} {}
  explicit StrkWriter(io::Sink& sink) : StrkWriter{sink, {}} {}
  explicit StrkWriter(io::SpanSink& sink) : sink_{&sink}, span_{&sink}, writer_{sink} {}

  bool takes_packed_frames() const override { return true; }
  void write(const codec::AnyFrame& frame, std::vector<DeferredCopy>& deferred) override;
  ByteView buffer() const override { return span_ != nullptr ? span_->buffer() : ByteView{}; }
  std::byte* write_header(const codec::FrameHeader& header) override;
  uint64_t finish() override { return writer_.finish(); }

 private:
  io::Sink* sink_;
  io::SpanSink* span_ = nullptr;
  container::Writer writer_;
};

}  // namespace streak::pipeline
