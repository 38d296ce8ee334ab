#include "engine/gpu/encoder.hpp"

#include "engine/steps.hpp"
#include "support/error.hpp"
#include "support/simd.hpp"

namespace streak::engine::gpu {
namespace {

// Unless one frame needs more. A usual batch fits.
constexpr size_t most_scratch_bytes =
    usual_encode_scratch(max_encode_batch_bytes / max_batch_frames) * max_batch_frames;
constexpr size_t state_bytes = (max_batch_frames + 1) * encode_state_bytes;
constexpr size_t job_bytes = round_up(max_batch_frames * sizeof(EncodeJob), cudart::device_alignment);
// The host copies so many bytes in the time that it takes to queue a GPU's copy.
constexpr size_t least_download_bytes = 256 * KiB;

EncodeOptions options_from(const codec::EncodeParams& params) {
  return {.width = static_cast<uint32_t>(params.width),
          .finds_stride = !params.stride,
          .stride = static_cast<uint32_t>(params.stride.value_or(0))};
}

codec::PackedFrame packed_frame(const EncodeJob& job, ByteView payload) {
  const EncodeResult& result = job.result;
  const bool is_stored = result.coding == codec::Coding::stored;
  const bool has_check = result.coding == codec::Coding::linked || payload.size() >= codec::least_gpu_checksum_bytes;
  return {{.coding = result.coding,
           .layout = is_stored ? Layout{} : result.layout,
           .size = job.plain.size(),
           .payload_size = static_cast<uint32_t>(payload.size()),
           .runs = is_stored ? 0 : result.runs,
           .stride = result.stride,
           .content_check = has_check ? job.content_check : codec::checksum(payload)},
          payload};
}

Runs listed_runs(const EncodeResult& result, size_t plain_size, ByteView data) {
  const auto [width, phase] = result.layout;
  const ByteView values = data.subspan(result.runs * sizeof(uint32_t), result.runs * width);
  const ByteView odd_bytes = data.subspan(result.runs * (sizeof(uint32_t) + width));
  return {.size = plain_size,
          .head = odd_bytes.first(phase),
          .list = {width, values, {reinterpret_cast<const uint32_t*>(data.data()), result.runs}},
          .tail = odd_bytes.subspan(phase)};
}

bool should_decline(std::span<const EncodeJob> jobs) {
  // In runs. The host packs so many while the GPU would do its part again.
  constexpr size_t worth_threads = 16 * KiB;
  size_t host_work = 0;
  size_t largest_part = 0;
  for (const EncodeJob& job : jobs) {
    const EncodeResult& result = job.result;
    if (job.offset == 0 && may_have_header(result.start)) return true;
    size_t work = result.kind == EncodeResult::Kind::runs && result.runs > 1 ? 256 + result.runs : 0;
    if (result.kind == EncodeResult::Kind::dense) work = job.plain.size() / 8;
    host_work += work;
    largest_part = std::max(largest_part, work);
  }
  return host_work - largest_part > worth_threads;
}

// The system reads faster into a piece that stays in the cache, and the GPU from memory that no cache holds.
ByteView stage(const EncodeTask& task, std::span<std::byte> pinned, ThreadState& thread) {
  if (!task.plain.empty() || !task.is_cached) return copy_into(pinned, read_whole(task, pinned, thread));
  const auto piece = thread.runs.reserve_whole(128 * KiB);
  for (size_t at = 0; at < task.size; at += piece.size()) {
    const auto part = piece.first(std::min(piece.size(), task.size - at));
    thread.timer.time(Stage::read, [&] { copy_non_temporal(task.read(task.offset + at, part), &pinned[at]); });
  }
  return pinned;
}

}  // namespace

Encoder::Encoder(Queue& queue, Buffer& staging) : queue_{&queue}, staging_{&staging} {
  cudart::check(fit_encode_kernels(queue.card(), card_), "use the GPU");
}

bool Encoder::encode(const EncodeBatch& batch, size_t step, ThreadState& thread) {
  if (step == 0) {
    start(batch, thread);
  } else {
    thread.timer.time(Stage::wait, [&] { queue_->wait(); });
    if (batch.is_speculative && should_decline(jobs_)) {
      for (EncodeTask& task : batch.tasks) task.is_declined = true;
      return false;
    }
    for (size_t index = 0; index < jobs_.size(); ++index) {
      const EncodeResult& result = jobs_[index].result;
      Input& input = unfinished_[index];
      if (result.kind == EncodeResult::Kind::again) {
        input.scratch_bytes = std::max(input.scratch_bytes, round_up(result.size, cudart::device_alignment));
        input.earlier = {.layout = result.layout, .is_layout_sure = result.is_layout_sure};
      } else {
        finish(batch, input, jobs_[index], thread);
        input.task = nullptr;
      }
    }
    std::erase_if(unfinished_, [](const Input& input) { return input.task == nullptr; });
  }
  if (unfinished_.empty()) return false;
  thread.timer.time(Stage::engine, [&] { launch(batch); });
  return true;
}

void Encoder::start(const EncodeBatch& batch, ThreadState& thread) {
  unfinished_.clear();
  payloads_in_scratch_.clear();
  downloads_used_ = turns_moved_ = 0;
  BumpAllocator outputs{queue_->pinned_exchange().subspan(job_bytes)};
  const auto share_of = [count = batch.tasks.size()](size_t size) {
    return size / count / cudart::device_alignment * cudart::device_alignment;
  };
  const size_t share = share_of(outputs.rest().size());
  for (EncodeTask& task : batch.tasks) {
    const bool can_wait = task.goes_to_pinned_memory && batch.params.level->packs_on_gpu();
    unfinished_.push_back(
        {.task = &task,
         .on_device = task.plain,
         .output = outputs.allocate(can_wait ? std::min(share, share_of(least_download_bytes)) : share),
         .scratch_bytes = round_up(usual_encode_scratch(task.size), cudart::device_alignment)});
  }
  if (batch.memory == Memory::host) thread.timer.time(Stage::engine, [&] { upload(batch, thread); });
}

// By way of the pinned staging buffer, if they fit: the driver stages other memory too, but for one thread at a time.
void Encoder::upload(const EncodeBatch& batch, ThreadState& thread) {
  const size_t size = batch.tasks.back().offset + batch.tasks.back().size - batch.tasks.front().offset;
  const bool stay = !batch.tasks[0].plain.empty() && size > queue_->pinned_staging().size();
  BumpAllocator on_host{stay ? std::span<std::byte>{} : staging_->reserve_whole(size)};
  BumpAllocator on_device{queue_->device_staging.reserve(size)};
  for (Input& input : unfinished_) {
    const EncodeTask& task = *input.task;
    const auto buffer = on_host.allocate(stay ? 0 : task.size);
    const auto target = on_device.allocate(task.size);
    input.on_host = stay ? task.plain : stage(task, buffer, thread);
    input.on_device = target;
    queue_->copy(Stage::upload, target.data(), input.on_host);
  }
}

void Encoder::launch(const EncodeBatch& batch) {
  const codec::EncodeParams& params = batch.params;
  size_t wanted = 0;
  for (const Input& input : unfinished_) wanted += input.scratch_bytes;
  // A further turn would double a small job's time.
  const size_t with_spare = batch.is_speculative && params.level->bitpacks() ? 16 * wanted : wanted;
  move_payloads_out_of_scratch();
  BumpAllocator scratch{queue_->scratch.reserve_between(state_bytes + unfinished_.front().scratch_bytes,
                                                        state_bytes + std::min(with_spare, most_scratch_bytes))};
  std::byte* states = scratch.allocate(state_bytes).data();
  // Of what is left over, each frame gets a share of one half. The other is for those that need still more.
  const size_t spare = (scratch.rest().size() - std::min(wanted, scratch.rest().size())) / 2 / unfinished_.size() /
                       cudart::device_alignment * cudart::device_alignment;
  const cudart::PinnedMemory& pinned = queue_->pinned();
  const auto jobs = as_span_of<EncodeJob>(queue_->pinned_exchange().first(job_bytes));
  size_t count = 0;
  size_t largest = 0;
  for (const Input& input : unfinished_) {
    if (count == jobs.size() || input.scratch_bytes > scratch.rest().size()) break;
    jobs[count++] = {.plain = input.on_device,
                     .offset = input.task->offset,
                     .options = options_from(params.with(input.task->hint)),
                     .scratch = scratch.allocate(input.scratch_bytes + spare),
                     .output = {pinned.for_kernels(input.output.data()), input.output.size()},
                     .result = input.earlier};
    largest = std::max(largest, input.on_device.size());
  }
  jobs_ = jobs.first(count);
  queue_->launch([&](cudaStream_t stream) {
    return launch_encode({pinned.for_kernels(jobs.data()), count, largest, states, scratch.rest(), *params.level, card_,
                          batch.is_speculative},
                         stream);
  });
}

// Payloads that wait on the device for their download would else be overwritten by the next turn.
void Encoder::move_payloads_out_of_scratch() {
  size_t size = 0;
  for (const ByteView* payload : payloads_in_scratch_) size += payload->size();
  if (size == 0) return;
  if (turns_moved_ == moved_payloads_.size()) moved_payloads_.emplace_back();
  BumpAllocator memory{moved_payloads_[turns_moved_++].reserve(size)};
  for (ByteView* payload : std::exchange(payloads_in_scratch_, {})) {
    const auto place = memory.allocate(payload->size());
    queue_->copy(Stage::kernels, place.data(), std::exchange(*payload, place));
  }
}

// It stays on the device if the host has nothing to do with it.
ByteView Encoder::fetch_data(const EncodeBatch& batch, const Input& input, const EncodeJob& job, ThreadState& thread) {
  const EncodeResult& result = job.result;
  const ByteView on_device{result.data, result.size};
  const bool is_packed = result.kind == EncodeResult::Kind::packed;
  if (is_packed && result.coding == codec::Coding::stored && !input.on_host.empty()) return input.on_host;
  if (result.size <= input.output.size()) return input.output.first(result.size);
  EncodeTask& task = *input.task;
  task.is_payload_on_device = is_packed && task.goes_to_pinned_memory && !batch.verify && job.has_sync_word == 0;
  return task.is_payload_on_device
             ? on_device
             : download(on_device, batch.memory == Memory::host ? input.output : queue_->pinned_staging(), thread);
}

void Encoder::finish(const EncodeBatch& batch, const Input& input, const EncodeJob& job, ThreadState& thread) {
  using Kind = EncodeResult::Kind;
  const EncodeResult& result = job.result;
  if (result.kind == Kind::none) fail(ErrorCode::gpu, "the GPU gave no result for a frame");
  EncodeTask& task = *input.task;
  const size_t downloads_before = downloads_used_;
  const ByteView data = fetch_data(batch, input, job, thread);
  ByteView plain = input.on_host;
  if (plain.empty() && (batch.verify || result.kind == Kind::dense))
    plain = download(input.on_device, queue_->pinned_staging(), thread);
  if (batch.verify) task.host_copy = plain;
  if (result.kind == Kind::packed) {
    auto& packed = task.frame.emplace<codec::PackedFrame>(packed_frame(job, data));
    task.may_hold_header = job.has_sync_word != 0;
    if (task.is_payload_on_device && result.coding != codec::Coding::stored)
      payloads_in_scratch_.push_back(&packed.payload);
    return;
  }
  Frame frame = Bytes{plain};
  if (result.kind == Kind::runs) {
    const Runs runs = listed_runs(result, task.size, data);
    if (batch.verify) {
      thread.timer.time(Stage::verify, [&] {
        thread.verifier.check_found(runs.list, result.runs, plain, result.layout, task.offset);
      });
    }
    frame = thread.timer.time(Stage::detect,
                              [&] { return frame_of(runs, batch.params.with(task.hint), thread.workspace); });
  }
  finish_encoding(batch, task, frame, thread);
  const auto* packed = std::get_if<codec::PackedFrame>(&task.frame);
  if (!batch.verify && packed != nullptr && packed->payload.data() == task.payload.data())
    downloads_used_ = downloads_before;
}

// It lasts until the next batch.
ByteView Encoder::download(ByteView from, std::span<std::byte> bounce_buffer, ThreadState& thread) {
  if (downloads_used_ == downloads_.size()) downloads_.emplace_back();
  const auto copy = downloads_[downloads_used_++].reserve_whole(from.size());
  thread.timer.time(Stage::wait, [&] { queue_->download(from.data(), copy, bounce_buffer); });
  return copy;
}

}  // namespace streak::engine::gpu
