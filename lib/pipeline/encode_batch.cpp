#include <atomic>
#include <set>

#include "container/scanner.hpp"
#include "cuda/device.hpp"
#include "io/source.hpp"
#include "pipeline/batch.hpp"
#include "pipeline/device_batch.hpp"
#include "pipeline/job.hpp"
#include "spec/array_spec.hpp"

namespace streak::pipeline {
namespace {

// A header that an item is given, encoded alone. That makes the same frames as it does before items.
class EncodedHeader {
 public:
  EncodedHeader(ByteView header, Options options) {
    options.device = Device::cpu;
    stream_ = streak::encode(header, options);
    io::MemorySource source{stream_};
    container::Scanner scanner{source};
    for (Buffer unused; auto frame = scanner.next(unused);) {
      frame->payload = ByteView{stream_}.subspan(frame->position + codec::header_bytes, frame->header.payload_size);
      frames_.emplace_back(*frame);
    }
  }

  std::span<const codec::AnyFrame> frames() const { return frames_; }

 private:
  std::vector<std::byte> stream_;
  std::vector<codec::AnyFrame> frames_;
};

// Each buffer's first bytes, if they may be an array's header. They lie in `on_host`.
std::vector<ByteView> download_headers(engine::Worker& worker, std::span<const ByteView> buffers,
                                       std::vector<std::byte>& on_host) {
  std::vector<ByteView> starts{buffers.begin(), buffers.end()};
  // Turns each of `starts` into a copy of at most so many of its bytes.
  const auto download = [&](size_t most) {
    size_t total = 0;
    for (ByteView& start : starts) total += (start = start.first(std::min(start.size(), most))).size();
    on_host.resize(total);
    if (total > 0) worker.gather(starts, on_host.data());
    for (BumpAllocator memory{on_host}; ByteView& start : starts) start = memory.allocate(start.size());
  };
  download(magic_bytes);
  for (size_t index = 0; index < starts.size(); ++index) {
    starts[index] = may_have_header(starts[index]) ? buffers[index] : ByteView{};
  }
  download(codec::FrameCutter::start_bytes);
  return starts;
}

// A job that a GPU may do alone is first tried as one batch on the calling thread: one launch, and one wait.
class EncodeBatchJob final : public PipelineJob {
 public:
  EncodeBatchJob(Pipeline& job_pipeline, std::span<EncodeItem> items, const io::Request& job_request)
      : PipelineJob{job_pipeline, job_request}, items_{items}, batch_{make_encode_batch(pipeline->options(), true)} {
    batch_.memory = engine::Memory::device;
    pipeline->choose_engine([] { return max_plain_bytes; });
    size_t frames = 0;
    for (size_t index = 0; index < items.size(); ++index) {
      const EncodeItem& item = items[index];
      const bool is_repeated = index > 0 && std::ranges::equal(item.header, items[index - 1].header);
      starts_.push_back(is_repeated ? starts_.back() : Start{codec::FrameCutter{frame_size(), item.header}, index});
      total_ += item.error ? 0 : item.plain.size();
      frames += divide_up(item.plain.size(), frame_size());
    }
    batch_.is_speculative = pipeline->uses_gpu() && level().packs_on_gpu() && total_ > 0 &&
                            total_ <= 2 * engine::max_encode_batch_bytes && frames <= engine::max_batch_frames;
    if (batch_.is_speculative) return;
    find_headers_on_device();
    encode_headers();
  }

  Schedule make_schedule() override {
    const uint64_t batches = divide_up(total_, 1 * MiB);
    Schedule schedule = pipeline->make_schedule(
        is_for_gpu_ ? std::min<uint64_t>(batches, DeviceBatch::encode_launches(level())) : batches);
    schedule.eager_helpers = schedule.threads - 1;
    return schedule;
  }

  std::optional<Taken> take(Turn turn) override {
    Slot& slot = pipeline->slot(turn);
    if (offset_ > 0 && last_failed_ == next_) taken_ += items_[next_++].plain.size() - std::exchange(offset_, 0);
    const uint64_t before = taken_;
    slot.items.clear();
    slot.encode_tasks = {};
    slot.deferred.clear();
    slot.downloads.clear();
    for (DeviceBatch batch{total_, total_ - taken_, pipeline->threads()};
         taken_ < total_ && (batch_.is_speculative || !batch.is_full());) {
      while (offset_ == 0 && (items_[next_].error || items_[next_].plain.empty())) ++next_;
      const EncodeItem& item = items_[next_];
      const codec::FrameCutter& cutter = starts_[next_].cutter;
      slot.items.push_back(next_);
      engine::EncodeTask& task = slot.add_encode_task();
      task.offset = item.header.size() + item.bytes_before + offset_;
      task.size = std::min(cutter.size_at(task.offset), item.plain.size() - offset_);
      task.plain = item.plain.subspan(offset_, task.size);
      task.hint = cutter.hint_at(task.offset);
      task.goes_to_pinned_memory = is_pinned(item.encoded->buffer());
      batch.add_to_encode(task.size, is_for_gpu_);
      taken_ += task.size;
      offset_ = (offset_ + task.size) % item.plain.size();
      next_ += offset_ == 0 ? 1 : 0;
    }
    return taken_ == before ? std::nullopt : std::optional{Taken{.size = taken_ - before, .is_last = taken_ == total_}};
  }

  // Items of one frame are written here, in parallel.
  bool process(Turn turn) override {
    Slot& slot = pipeline->slot(turn);
    const bool goes_on = encode_tasks(*pipeline, batch_, turn);
    if (batch_.is_speculative && turn.step == 0) encode_headers();  // While the GPU works.
    if (!goes_on && !slot.encode_tasks.front().is_declined) write_tasks(slot, true);
    return goes_on;
  }

  void emit(Turn turn) override {
    Slot& slot = pipeline->slot(turn);
    if (!slot.encode_tasks.front().is_declined) {
      write_tasks(slot, false);
      if (!slot.downloads.empty()) {
        slot.copy_deferred();  // They may lie in the gaps.
        slot.deferred.clear();
        slot.worker->start_downloads(slot.downloads);
        downloading_.insert(slot.worker.get());
      }
      if (items_[slot.items.back()].error) last_failed_ = slot.items.back();
      return;
    }
    // The GPU has declined the single batch, so the job starts again with ordinary ones.
    batch_.is_speculative = false;
    is_for_gpu_ = level().bitpacks();
    taken_ = next_ = 0;
    find_headers_on_device();
  }

  void after_emit(Turn turn) noexcept override { pipeline->slot(turn).copy_deferred(); }

  void finish_downloads() const {
    std::exception_ptr failure;  // No copy may outlast the call.
    for (engine::Worker* worker : downloading_) {
      try {
        worker->finish_downloads();
      } catch (const Error&) {
        failure = std::current_exception();
      }
    }
    if (failure) std::rethrow_exception(failure);
  }

 private:
  // How an item's stream begins.
  struct Start {
    codec::FrameCutter cutter;
    size_t first_alike;  // The first of the items before it that are all given its header.
    const EncodedHeader* header = nullptr;
  };

  const codec::Level& level() const { return *batch_.params.level; }
  size_t frame_size() const { return streak::frame_size(pipeline->options()); }

  bool is_pinned(ByteView buffer) {
    const auto look_up = [&](const std::byte* place) { return pipeline->chosen_engine().pinned_memory_around(place); };
    return !pinned_.allocation_of(buffer, look_up).empty();
  }

  void find_headers_on_device() {
    std::vector<ByteView> buffers;
    for (const EncodeItem& item : items_)
      buffers.push_back(item.error || !item.header.empty() ? ByteView{} : item.plain);
    std::vector<std::byte> on_host;
    const std::vector<ByteView> found = download_headers(*pipeline->slot({}).worker, buffers, on_host);
    for (size_t index = 0; index < found.size(); ++index) {
      if (!found[index].empty()) starts_[index].cutter = codec::FrameCutter{frame_size(), found[index]};
    }
  }

  // And finishes the items that have nothing else.
  void encode_headers() {
    for (size_t index = 0; index < items_.size(); ++index) {
      const ByteView header = items_[index].header;
      Start& start = starts_[index];
      if (!header.empty()) {
        start.header = start.first_alike < index ? starts_[start.first_alike].header
                                                 : &headers_.emplace_back(header, pipeline->options());
      }
      if (items_[index].plain.empty()) write(index, nullptr, pipeline->slot({}));
    }
  }

  void write_tasks(Slot& slot, bool are_whole_items) {
    for (size_t index = 0; index < slot.items.size(); ++index) {
      const engine::EncodeTask& task = slot.encode_tasks[index];
      if ((task.size == items_[slot.items[index]].plain.size()) == are_whole_items)
        write(slot.items[index], &task, slot);
    }
  }

  static void add_download(const EncodeItem& item, const codec::PackedFrame& frame, Slot& slot) {
    constexpr size_t most_gap_bytes = 16 * KiB;
    std::byte* place = item.encoded->write_header(frame.header);
    if (!slot.downloads.empty()) {
      const auto [from, to] = slot.downloads.back();
      const bool is_same_item = lies_within({to, from.size()}, item.encoded->buffer());
      if (std::byte* gap = to + from.size(); is_same_item && std::cmp_less_equal(place - gap, most_gap_bytes))
        slot.downloads.push_back({{gap, place}, gap});
    }
    slot.downloads.push_back({frame.payload, place});
  }

  // An item's next frame, if it has any.
  void write(size_t index, const engine::EncodeTask* task, Slot& slot) {
    EncodeItem& item = items_[index];
    const EncodedHeader* header = starts_[index].header;
    item.attempt([&] {
      if (header != nullptr && (task == nullptr || task->offset == item.header.size())) {
        for (const codec::AnyFrame& frame : header->frames()) item.encoded->write(frame, slot.deferred);
      }
      if (task != nullptr && task->is_payload_on_device) {
        add_download(item, std::get<codec::PackedFrame>(task->frame), slot);
      } else if (task != nullptr) {
        item.encoded->write(task->frame, slot.deferred);
      }
      const bool is_last = task == nullptr || task->plain.data() + task->size == item.plain.data() + item.plain.size();
      if (is_last && !item.continues) item.size = item.encoded->finish();
    });
  }

  std::span<EncodeItem> items_;
  std::vector<Start> starts_;  // For each.
  std::deque<EncodedHeader> headers_;
  engine::EncodeBatch batch_;
  bool is_for_gpu_ = level().packs_on_gpu();  // As far as is known. Else its frames are work for threads.
  cudart::PinnedLookup pinned_;
  std::set<engine::Worker*> downloading_;
  uint64_t total_ = 0;
  uint64_t taken_ = 0;
  size_t next_ = 0;
  size_t offset_ = 0;                           // In the next item's `plain`.
  std::atomic<size_t> last_failed_ = SIZE_MAX;  // The rest of that item is skipped.
};

}  // namespace

void encode_batch(Pipeline& pipeline, std::span<EncodeItem> items) {
  const io::Request request;
  EncodeBatchJob job{pipeline, items, request};
  pipeline.run(job, false);
  job.finish_downloads();
}

}  // namespace streak::pipeline
