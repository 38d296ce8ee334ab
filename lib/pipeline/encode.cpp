// Plain bytes -> engine -> writer.
#include "pipeline/job.hpp"

namespace streak::pipeline {
namespace {

// About how many bytes lie outside holes, from a few probes. 0 if the size is not known.
uint64_t estimate_data_size(const io::SourceCursor& cursor) {
  constexpr uint64_t probes = 64;
  const uint64_t spacing = cursor.known_size() / probes;
  if (spacing < default_frame_size) return cursor.known_size();
  uint64_t size = cursor.known_size();
  for (uint64_t probe = 0; probe < probes; ++probe) {
    size -= std::min(spacing, cursor.source().hole_size(cursor.position() + probe * spacing + spacing / 2) * 2);
  }
  return size;
}

// A batch is one frame, so that it stays in a core's cache.
class SourceJob final : public WritingJob {
 public:
  SourceJob(Pipeline& job_pipeline, io::Source& source, FrameWriter& writer, const io::Request& job_request)
      : WritingJob{job_pipeline, writer, job_request}, cursor_{source, job_request.range} {
    pipeline->choose_engine([this] { return estimate_data_size(cursor_); });
  }

  Schedule make_schedule() override {
    const bool is_known = cursor_.source().size().has_value();
    return pipeline->make_schedule(is_known ? 1 + divide_up(cursor_.known_size(), frame_size()) : UINT64_MAX);
  }

  std::optional<Taken> take(Turn turn) override {
    if (has_ended_) return std::nullopt;
    const uint64_t size = time(turn, Stage::read, [&] { return take_hole_or_frame(turn); });
    has_ended_ = size < cutter.size_at(bytes_taken);
    bytes_taken += size;
    if (size == 0) return std::nullopt;
    return Taken{.size = size, .is_last = has_ended_ || (cursor_.source().size() && cursor_.known_size() == 0)};
  }

  bool process(Turn turn) override {
    engine::EncodeTask& task = pipeline->slot(turn).encode_tasks.front();
    if (!task.read) return false;
    if (turn.step == 0 && task.plain.empty()) {
      task.is_cached = cursor_.source().is_cached(request->range.start + task.offset, task.size);
    }
    return encode_tasks(*pipeline, batch, turn);
  }

  void interrupt() noexcept override { cursor_.source().interrupt(); }

 private:
  uint64_t take_hole_or_frame(Turn turn) {
    if (bytes_taken == 0 && batch.packs) cutter = codec::FrameCutter{frame_size(), cursor_.peek(start_)};
    const size_t wanted = cutter.size_at(bytes_taken);
    // A hole counts only in whole frames, which would each be a fill anyway. So it changes no byte of the output.
    const uint64_t zeros = bytes_taken < cutter.header_size() ? 0 : cursor_.hole_size();
    if (const uint64_t hole = cursor_.skip(zeros / frame_size() * frame_size()); hole > 0) {
      put_frame(turn, bytes_taken, Fill{std::array{std::byte{0}}, hole});
      pipeline->slot(turn).encode_tasks.front().read = nullptr;
      return hole;
    }
    // Bytes that are known to be there are left to be read in parallel.
    const bool is_known = cursor_.known_size() >= wanted || cursor_.ends_at_known_size();
    const ByteView plain =
        is_known ? ByteView{}
                 : cursor_.read(pipeline->slot(turn).worker->staging.reserve_whole(frame_size()).first(wanted));
    const uint64_t size = is_known ? cursor_.skip(std::min<uint64_t>(cursor_.known_size(), wanted)) : plain.size();
    for (engine::EncodeTask& task : cut_into_tasks(turn, bytes_taken, size, plain)) {
      task.read = [this](uint64_t offset, std::span<std::byte> buffer) {
        return io::read_exactly(cursor_.source(), request->range.start + offset, buffer);
      };
    }
    return size;
  }

  io::SourceCursor cursor_;
  std::array<std::byte, codec::FrameCutter::start_bytes> start_;
  bool has_ended_ = false;
};

}  // namespace

io::Report encode(Pipeline& pipeline, io::Source& plain, FrameWriter& writer, const io::Request& request) {
  return SourceJob{pipeline, plain, writer, request}.run();
}

}  // namespace streak::pipeline
