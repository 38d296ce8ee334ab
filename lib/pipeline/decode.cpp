// Reader -> engine -> plain bytes.
#include "engine/steps.hpp"
#include "io/sink.hpp"
#include "pipeline/job.hpp"
#include "pipeline/range_reader.hpp"
#include "support/error.hpp"

namespace streak::pipeline {
namespace {

using engine::DecodeTask;

// Small frames share a batch up to this size, or threads would spend their time on taking turns.
constexpr uint64_t host_batch_bytes = 256 * KiB;
constexpr size_t most_batch_frames = 64;
// A fill goes to a sink as one block, again and again. This size stays in the cache.
constexpr size_t fill_block_bytes = 256 * KiB;

// 0 unless it is a fill.
size_t pattern_size(const codec::AnyFrame& frame) {
  if (const auto* packed = std::get_if<codec::PackedFrame>(&frame)) {
    return packed->header.coding == codec::Coding::fill ? packed->header.layout.width : 0;
  }
  const auto* fill = std::get_if<Fill>(&std::get<Frame>(frame));
  return fill ? fill->pattern().size() : 0;
}

uint64_t payload_size(const codec::AnyFrame& frame) {
  const auto* packed = std::get_if<codec::PackedFrame>(&frame);
  return packed ? packed->header.payload_size : 0;
}

class DecodeJob final : public PipelineJob {
 public:
  DecodeJob(Pipeline& job_pipeline, FrameReader& reader, const PlainOutput& output, const io::Request& job_request)
      : PipelineJob{job_pipeline, job_request}, reader_{&reader}, output_{output}, frames_{reader, job_request.range} {
    // The checks cover the runs, so only to verify is it worth expanding them for nothing.
    if (only_checks() && pipeline->options().verify) output_.sink = &nowhere_;
    pipeline->choose_engine([this] {
      const auto hint = only_checks() ? std::nullopt : reader_->size_hint();
      return hint ? std::min(hint->work, size_within(request->range, hint->plain_size)) : 0;
    });
    if (const auto hint = pipeline->uses_gpu() ? reader.size_hint() : std::nullopt) {
      expected_size_ = size_within(request->range, hint->plain_size);
    }
  }

  io::Report run() {
    io::Report report = pipeline->run(*this, request->profile);
    report.plain_size = frames_.bytes_taken();
    report.encoded_size = reader_->bytes_read();
    reader_->add_damage(report);
    return report;
  }

  Schedule make_schedule() override { return pipeline->make_schedule(divide_up(expected_size_, 1 * MiB)); }

  std::optional<Taken> take(Turn turn) override {
    Slot& slot = pipeline->slot(turn);
    Taken taken;
    for (slot.decode_tasks.clear(); !has_ended_;) {
      time(turn, Stage::read, [&] { taken.size += add_task(slot); });
      taken.is_last = has_ended_ || frames_.is_at_end();
      if (taken.is_last || !reader_->can_batch()) break;
      if (taken.size >= host_batch_bytes || slot.decode_tasks.size() == most_batch_frames) break;
    }
    return slot.decode_tasks.empty() ? std::nullopt : std::optional{taken};
  }

  bool process(Turn turn) override {
    Slot& slot = pipeline->slot(turn);
    engine::ThreadState& thread = pipeline->thread(turn);
    if (turn.step == 0) {
      time(turn, Stage::read, [&] { reader_->load(slot.decode_tasks, slot.buffers, thread); });
      if (output_.sink) give_out_staging(slot);
    }
    if (only_checks()) {
      for (DecodeTask& task : slot.decode_tasks) unpack(task, thread.runs, thread);
      return false;
    }
    return slot.worker->decode(
        {.tasks = slot.decode_tasks, .may_move_last = output_.sink != nullptr, .verify = pipeline->options().verify},
        turn.step, thread);
  }

  void emit(Turn turn) override {
    for (const DecodeTask& task : pipeline->slot(turn).decode_tasks) {
      if (task.error) std::rethrow_exception(task.error);
      if (output_.sink) {
        time(turn, Stage::write, [&] { write(task); });
      } else {
        advance(frames_.size_of(task));
      }
    }
  }

  void interrupt() noexcept override { reader_->interrupt(); }

 private:
  bool only_checks() const { return output_.sink == nullptr && !output_.memory; }

  // Returns a measure of its work. A fault gets a task too, and so waits for the frames before it.
  uint64_t add_task(Slot& slot) try {
    auto task = frames_.next(slot.buffers);
    has_ended_ = !task;
    if (!task) return 0;
    const uint64_t at = frames_.place_of(*task);
    const uint64_t size = frames_.size_of(*task);
    if (output_.memory) {
      io::check_fit(at, size, output_.memory->size());
      task->output = output_.memory->subspan(at, size);
    } else {
      io::check_limit(at, size, pipeline->options().max_output);
    }
    const uint64_t work = std::max(plain_size(task->frame), payload_size(task->frame));
    if (pattern_size(task->frame) == 0) pipeline->note_frame(work);
    slot.decode_tasks.push_back(std::move(*task));
    return work;
  } catch (const Error&) {
    has_ended_ = true;
    slot.decode_tasks.push_back({.error = std::current_exception()});
    return 0;
  }

  size_t staged_size(const DecodeTask& task) const {
    const size_t period = pattern_size(task.frame);
    return std::min<uint64_t>(frames_.size_of(task), period > 0 ? fill_block_bytes / period * period : max_frame_size);
  }

  void give_out_staging(Slot& slot) const {
    size_t total = 0;
    for (const DecodeTask& task : slot.decode_tasks) total += staged_size(task);
    BumpAllocator memory{slot.worker->staging.reserve_whole(total)};
    for (DecodeTask& task : slot.decode_tasks) task.output = memory.allocate(staged_size(task));
  }

  void write(const DecodeTask& task) {
    const uint64_t size = frames_.size_of(task);
    if (task.plain.size() < size && output_.sink->write_repeated(task.plain.first(pattern_size(task.frame)), size)) {
      advance(size);
      return;
    }
    for (uint64_t done = 0; done < size; done += task.plain.size()) {
      const ByteView piece = task.plain.first(std::min<uint64_t>(size - done, task.plain.size()));
      output_.sink->write(piece);
      advance(piece.size());
    }
  }

  FrameReader* reader_;
  PlainOutput output_;
  io::NullSink nowhere_;
  RangeReader frames_;
  uint64_t expected_size_ = max_plain_bytes;  // Read ahead only for a GPU, whose workers are costly.
  bool has_ended_ = false;
};

}  // namespace

io::Report decode(Pipeline& pipeline, FrameReader& reader, const PlainOutput& plain, const io::Request& request) {
  return DecodeJob{pipeline, reader, plain, request}.run();
}

}  // namespace streak::pipeline
