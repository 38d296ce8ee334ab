#include "pipeline/frame_source.hpp"

#include "pipeline/frame_readers.hpp"
#include "pipeline/strk_io.hpp"
#include "runs/item_cursor.hpp"
#include "runs/kernels.hpp"

namespace streak::pipeline {
namespace {

// Makes frames of the size to pack, whatever the source's are.
class SourceReader final : public BuildingReader {
 public:
  explicit SourceReader(RunSource& source) : copier_{source, width = std::min(source.spec.value_size(), max_width)} {}

  bool add_more(FrameBuilder& out) override { return copier_.add_more(out); }

 private:
  SourceCopier copier_;
};

// Another reader's next frames, until they may have so many runs of items of this width.
class LimitedReader final : public FrameReader {
 public:
  LimitedReader(FrameReader& inner, size_t width, uint64_t runs) : inner_{&inner}, width_{width}, runs_left_{runs} {}

  std::optional<codec::AnyFrame> next(FrameBuffers& buffers) override {
    if (runs_left_ == 0) return std::nullopt;
    auto frame = inner_->next(buffers);
    has_ended_ = !frame || inner_->is_at_end();
    if (frame) runs_left_ -= std::min(runs_left_, most_runs(*frame));
    return frame;
  }
  void load(std::span<engine::DecodeTask> tasks, FrameBuffers& buffers, engine::ThreadState& thread) override {
    inner_->load(tasks, buffers, thread);
  }
  bool is_at_end() const override { return runs_left_ == 0 || has_ended_; }
  void interrupt() noexcept override { inner_->interrupt(); }

  // Whether the inner reader has.
  bool has_ended() const { return has_ended_; }

 private:
  uint64_t most_runs(const codec::AnyFrame& frame) const {
    if (const auto* packed = std::get_if<codec::PackedFrame>(&frame)) {
      const codec::FrameHeader& header = packed->header;
      if (header.coding == codec::Coding::fill && width_ % header.layout.width == 0) return 1;
      if (lists_runs(header.coding) && header.layout.width == width_) return header.runs;
    }
    return divide_up(plain_size(frame), width_);
  }

  FrameReader* inner_;
  size_t width_;
  uint64_t runs_left_;
  bool has_ended_ = false;
};

}  // namespace

// Takes frames from `convert`, or bytes from `decode`.
// NOLINTNEXTLINE(misc-multiple-inheritance): the two share nothing.
class FrameSource::Adapter final : public FrameWriter, public io::Sink {
 public:
  Adapter(FrameSource& source, RunSink& sink) : source_{&source}, sink_{&sink} {}

  bool takes_packed_frames() const override { return false; }
  void write(const codec::AnyFrame& frame, std::vector<DeferredCopy>& /*deferred*/) override {
    put(std::get<Frame>(frame));
  }
  uint64_t finish() override { return 0; }

  void write(ByteView bytes) override { put(Bytes{bytes}); }
  bool write_repeated(ByteView pattern, uint64_t size) override {
    put(Fill{pattern, size});
    return true;
  }

 private:
  void put(const Frame& frame) {
    if (const auto items = source_->items_in(frame)) sink_->write(*items);
  }

  FrameSource* source_;
  RunSink* sink_;
};

std::optional<Frame> FrameSource::next() {
  if (!is_whole(pass_->request)) fail(ErrorCode::invalid_argument, "this conversion takes neither a range nor salvage");
  if (!thread_) thread_ = std::make_unique<engine::ThreadState>();
  while (const auto stored = reader_->next(buffers_)) {
    task_ = {.frame = *stored};
    reader_->load({&task_, 1}, buffers_, *thread_);
    if (task_.error) std::rethrow_exception(task_.error);
    pass_->advance(plain_size(task_.frame));
    if (const auto items = items_in(unpack_frame(task_.frame, thread_->runs, thread_->workspace))) return items;
  }
  check_size(position_);
  return std::nullopt;
}

void FrameSource::write_to(RunSink& sink) {
  Pipeline& pipeline = pass_->pipeline();
  const io::Request& request = pass_->request;
  Adapter adapter{*this, sink};
  io::Sink* bytes = spec.header_size == 0 ? sink.byte_sink() : nullptr;
  if (sink.byte_sink() != nullptr || (!is_whole(request) && reader_->plain_source() == nullptr)) {
    pass_->report = decode(pipeline, *reader_, {.sink = bytes != nullptr ? bytes : &adapter}, request);
  } else {
    pass_->report = convert(pipeline, *reader_, adapter, request);
  }
  check_size(pass_->report.plain_size);
}

bool FrameSource::write_some(RunSink& sink, uint64_t runs) {
  if (has_ended_) return false;
  LimitedReader some{*reader_, spec.value_size(), runs};
  Adapter adapter{*this, sink};
  convert(pass_->pipeline(), some, adapter, pass_->request);
  has_ended_ = some.has_ended();
  if (has_ended_) check_size(position_);
  return true;
}

std::optional<Frame> FrameSource::items_in(const Frame& frame) {
  const io::Range items = spec.is_stream ? io::Range{} : io::Range{spec.header_size, spec.items_size()};
  const uint64_t start = std::exchange(position_, position_ + plain_size(frame));
  const uint64_t first = std::max(items.start, start) - start;
  const uint64_t size = size_within(items, position_) - size_within(items, start);
  is_cut_ = size < position_ - start;
  if (size == 0) return std::nullopt;
  if (!is_cut_) return frame;
  if (const auto* fill = std::get_if<Fill>(&frame)) return fill->part(first, size);
  if (const auto* bytes = std::get_if<Bytes>(&frame)) return Bytes{bytes->plain.subspan(first, size)};
  // Only a header that shares its frame, or bytes after the items, lead here.
  const auto part = cut_items_.reserve(size);
  read_frame(frame, first, part);
  return Bytes{part};
}

void FrameSource::check_size(uint64_t size) const {
  if (!spec.is_stream) spec.check_file_size(size);
}

void pack(RunSource& source, const Attributes& record, ByteView header, io::Sink& sink, Pass& pass) {
  StrkWriter writer{sink, record};
  if (auto* stored = dynamic_cast<FrameSource*>(&source); stored != nullptr && source.spec.header_size == 0) {
    pass.report = convert(pass.pipeline(), stored->reader(), writer, pass.request, header);
    if (!source.spec.is_stream) source.spec.check_file_size(pass.report.plain_size - header.size());
    return;
  }
  // The source reports its own progress.
  SourceReader reader{source};
  pass.report = convert(pass.pipeline(), reader, writer, {.profile = pass.request.profile}, header);
}

}  // namespace streak::pipeline
