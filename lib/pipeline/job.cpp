#include "pipeline/job.hpp"

#include "support/error.hpp"

namespace streak::pipeline {
namespace {

Frame read_back(codec::AnyFrame frame, uint64_t offset, Buffer& without_key, engine::ThreadState& thread) try {
  if (auto* packed = std::get_if<codec::PackedFrame>(&frame); packed != nullptr && packed->header.xor_key != 0) {
    container::remove_xor_key(*packed, without_key.reserve(packed->payload.size()));
  }
  return unpack_frame(frame, thread.runs, thread.workspace);
} catch (const Error& error) {
  fail(ErrorCode::verification, "verification failed: the frame at plain offset {} does not unpack ({})", offset,
       error.what());
}

void hide_headers_and_verify(engine::EncodeTask& task, engine::ThreadState& thread) {
  if (auto* packed = std::get_if<codec::PackedFrame>(&task.frame); packed != nullptr && task.may_hold_header) {
    thread.timer.time(Stage::pack, [&] { container::hide_record_headers(*packed, task.payload); });
  }
  if (task.host_copy.empty()) return;
  thread.timer.time(Stage::verify, [&] {
    Buffer without_key;
    thread.verifier.check_plain(task.host_copy, read_back(task.frame, task.offset, without_key, thread), task.offset,
                                0);
  });
}

}  // namespace

engine::EncodeBatch make_encode_batch(const Options& options, bool packs) {
  const codec::Level& level = packs ? codec::levels.at(static_cast<size_t>(options.level)) : codec::unpacked_level;
  return {.params = {.level = &level, .width = options.width, .stride = options.stride},
          .packs = packs,
          .verify = options.verify};
}

bool encode_tasks(Pipeline& pipeline, engine::EncodeBatch batch, Turn turn) {
  Slot& slot = pipeline.slot(turn);
  batch.tasks = slot.encode_tasks;
  if (slot.worker->encode(batch, turn.step, pipeline.thread(turn))) return true;
  if (batch.tasks.front().is_declined) return false;
  for (engine::EncodeTask& task : batch.tasks) hide_headers_and_verify(task, pipeline.thread(turn));
  return false;
}

WritingJob::WritingJob(Pipeline& job_pipeline, FrameWriter& writer, const io::Request& job_request)
    : PipelineJob{job_pipeline, job_request},
      batch{make_encode_batch(pipeline->options(), writer.takes_packed_frames())},
      cutter{batch.packs ? streak::frame_size(pipeline->options()) : default_frame_size},
      writer_{&writer} {}

io::Report WritingJob::run() {
  io::Report report = pipeline->run(*this, request->profile);
  report.plain_size = bytes_taken;
  report.encoded_size = writer_->finish();
  return report;
}

void WritingJob::emit(Turn turn) {
  Slot& slot = pipeline->slot(turn);
  slot.deferred.clear();
  for (const engine::EncodeTask& task : slot.encode_tasks) {
    time(turn, Stage::write, [&] { writer_->write(task.frame, slot.deferred); });
    advance(task.size);
  }
}

void WritingJob::after_emit(Turn turn) noexcept {
  time(turn, Stage::write, [&] { pipeline->slot(turn).copy_deferred(); });
}

std::span<engine::EncodeTask> WritingJob::cut_into_tasks(Turn turn, uint64_t offset, uint64_t size, ByteView plain) {
  Slot& slot = pipeline->slot(turn);
  slot.encode_tasks = {};
  for (size_t at = 0; at < size;) {
    engine::EncodeTask& task = slot.add_encode_task();
    task.offset = offset + at;
    task.size = std::min<uint64_t>(cutter.size_at(task.offset), size - at);
    task.plain = plain.empty() ? plain : plain.subspan(at, task.size);
    task.hint = cutter.hint_at(task.offset);
    at += task.size;
  }
  return slot.encode_tasks;
}

void WritingJob::put_frame(Turn turn, uint64_t offset, const codec::AnyFrame& frame, ByteView plain) {
  engine::ThreadState& thread = pipeline->thread(turn);
  engine::EncodeTask& task = cut_into_tasks(turn, offset, 1, {}).front();
  task.size = plain_size(frame);
  task.host_copy = batch.verify ? plain : ByteView{};
  task.frame = time(turn, Stage::pack, [&] {
    const auto* content = std::get_if<Frame>(&frame);
    return batch.packs && content != nullptr ? pack_frame(*content, batch.params, task.payload, thread.workspace)
                                             : frame;
  });
  hide_headers_and_verify(task, thread);
}

}  // namespace streak::pipeline
