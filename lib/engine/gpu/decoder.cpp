#include "engine/gpu/decoder.hpp"

#include "engine/steps.hpp"
#include "support/error.hpp"

namespace streak::engine::gpu {
namespace {

// A job for each frame, and for each further GiB of a fill.
constexpr size_t status_bytes = 16 * max_batch_frames * sizeof(DecodeStatus);

}  // namespace

Decoder::Decoder(Queue& queue)
    : queue_{&queue},
      statuses_{as_span_of<DecodeStatus>(queue.pinned_exchange().first(status_bytes))},
      uploader_{queue, queue.pinned_exchange().subspan(status_bytes), queue.pinned_exchange().size()} {}

bool Decoder::decode(const DecodeBatch& batch, size_t step, ThreadState& thread) {
  if (step == 0) {
    thread.timer.time(Stage::engine, [&] { start(batch, thread); });
    return !sent_.empty();
  }
  thread.timer.time(Stage::wait, [&] { queue_->wait(); });
  for (const Sent& sent : sent_) finish(sent, thread);
  for (const Sent& sent : sent_) {
    if (batch.verify && !sent.task->error) thread.timer.time(Stage::verify, [&] { verify(batch, *sent.task, thread); });
  }
  return false;
}

void Decoder::start(const DecodeBatch& batch, ThreadState& thread) {
  uploader_.clear();
  plan_.clear();
  sent_.clear();
  const bool is_for_host = batch.memory == Memory::host;
  size_t size = 0;
  for (const DecodeTask& task : batch.tasks) size += is_for_host && has_runs(task.frame) ? task.output.size() : 0;
  BumpAllocator staging{size > 0 ? queue_->device_staging.reserve(size) : std::span<std::byte>{}};
  for (DecodeTask& task : batch.tasks) {
    if (task.error) continue;
    if (!is_for_host || has_runs(task.frame)) {
      add(task, is_for_host ? staging.allocate(task.output.size()) : task.output, thread);
    } else if (const auto frame = unpack(task, unpacked_, thread)) {
      const auto* bytes = std::get_if<Bytes>(&*frame);
      finish_decoding(batch, task, *frame, bytes ? bytes->plain : ByteView{}, thread);
    }
  }
  if (sent_.empty()) return;
  if (plan_.jobs().size() > statuses_.size()) fail(ErrorCode::limit_exceeded, "the output is too large for a GPU");
  std::ranges::fill(statuses_.first(plan_.jobs().size()), DecodeStatus::none);
  plan_.upload(uploader_, queue_->card().multiprocessors);
  uploader_.flush();
  std::byte* scratch = queue_->scratch.reserve(plan_.scratch_bytes()).data();
  queue_->launch([&](cudaStream_t stream) {
    return launch_decode(plan_.launch(scratch, queue_->pinned().for_kernels(statuses_.data()), nullptr), stream);
  });
  if (is_for_host) start_downloads();
}

void Decoder::add(DecodeTask& task, std::span<std::byte> on_device, ThreadState& thread) {
  const DecodePlan::Target target{task.start, on_device.size(), reinterpret_cast<uintptr_t>(on_device.data())};
  const auto* packed = std::get_if<codec::PackedFrame>(&task.frame);
  if (const auto job = packed ? job_for(*packed) : std::nullopt) {
    sent_.push_back({&task, on_device, plan_.add_packed(*job, uploader_.put_lasting(packed->payload), target)});
  } else if (const auto frame = unpack(task, thread.runs, thread)) {
    plan_.add(*frame, target, uploader_);
    sent_.push_back({&task, on_device});
  }
}

// By way of pinned memory, if they fit: the driver stages other memory too, but for one thread at a time.
void Decoder::start_downloads() {
  // If one output lies there, all do.
  const bool are_pinned = lies_within(sent_.front().task->output, queue_->pinned().bytes());
  BumpAllocator bounce_buffer{are_pinned ? std::span<std::byte>{} : queue_->pinned_staging()};
  for (Sent& sent : sent_) {
    std::span<std::byte> to = sent.task->output;
    if (to.size() <= bounce_buffer.rest().size()) sent.bounced = to = bounce_buffer.allocate(to.size());
    queue_->copy(Stage::download, to.data(), sent.on_device);
  }
}

void Decoder::finish(const Sent& sent, ThreadState& thread) try {
  DecodeTask& task = *sent.task;
  if (sent.packed_job && statuses_[*sent.packed_job] != DecodeStatus::decoded) {
    // The download did not wait for the status, and has brought an earlier batch's bytes.
    if (sent.on_device.data() != task.output.data()) std::ranges::fill(task.output, std::byte{0});
    explain_failure(std::get<codec::PackedFrame>(task.frame), thread);
  }
  thread.timer.time(Stage::wait, [&] { copy_into(task.output, sent.bounced); });
  task.plain = task.output;
} catch (const Error&) {
  sent.task->error = std::current_exception();
}

// In pieces, since a fill can be of any length.
void Decoder::verify(const DecodeBatch& batch, const DecodeTask& task, ThreadState& thread) {
  const Frame frame = unpack_frame(task.frame, thread.runs, thread.workspace);
  for (size_t at = 0; at < task.plain.size(); at += max_frame_size) {
    ByteView piece = task.plain.subspan(at, std::min(task.plain.size() - at, max_frame_size));
    if (batch.memory == Memory::device) {
      const auto copy = verified_.reserve_whole(piece.size());
      queue_->download(piece.data(), copy, queue_->pinned_staging());
      piece = copy;
    }
    thread.verifier.check_plain(piece, frame, task.offset, task.start + at);
  }
}

}  // namespace streak::engine::gpu
