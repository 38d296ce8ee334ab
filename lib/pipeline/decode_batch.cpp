#include <atomic>

#include "pipeline/batch.hpp"
#include "pipeline/device_batch.hpp"
#include "pipeline/job.hpp"
#include "pipeline/range_reader.hpp"
#include "pipeline/strk_io.hpp"
#include "support/error.hpp"

namespace streak::pipeline {
namespace {

class DecodeBatchJob final : public PipelineJob {
 public:
  DecodeBatchJob(Pipeline& job_pipeline, std::span<DecodeItem> items, const io::Request& job_request)
      : PipelineJob{job_pipeline, job_request}, items_{items} {
    for (const DecodeItem& item : items) total_ += item.error ? 0 : item.plain.size();
    pipeline->choose_engine([] { return max_plain_bytes; });
  }

  Schedule make_schedule() override {
    Schedule schedule = pipeline->make_schedule(divide_up(total_, 1 * MiB));
    schedule.eager_helpers = schedule.threads - 1;
    return schedule;
  }

  std::optional<Taken> take(Turn turn) override {
    Slot& slot = pipeline->slot(turn);
    slot.decode_tasks.clear();
    slot.items.clear();
    const uint64_t before = taken_;
    DeviceBatch batch{total_, total_ - std::min(taken_, total_), pipeline->threads()};
    while (next_ < items_.size() && !batch.is_full()) {
      if (auto task = next_task(slot)) {
        batch.add_to_decode(task->frame);
        taken_ += task->output.size();
        slot.decode_tasks.push_back(std::move(*task));
        slot.items.push_back(next_);
        if (!slot.decode_tasks.back().error) continue;
      }
      frames_.reset();
      ++next_;
    }
    return slot.items.empty() ? std::nullopt
                              : std::optional{Taken{.size = taken_ - before, .is_last = next_ == items_.size()}};
  }

  bool process(Turn turn) override {
    Slot& slot = pipeline->slot(turn);
    if (turn.step == 0) {
      load_payloads(slot.decode_tasks, slot.buffers.payloads,
                    [&](size_t task) { return items_[slot.items[task]].encoded; });
    }
    return slot.worker->decode(
        {.tasks = slot.decode_tasks, .memory = engine::Memory::device, .verify = pipeline->options().verify}, turn.step,
        pipeline->thread(turn));
  }

  void emit(Turn turn) override {
    const Slot& slot = pipeline->slot(turn);
    for (size_t index = 0; index < slot.items.size(); ++index) {
      const engine::DecodeTask& task = slot.decode_tasks[index];
      DecodeItem& item = items_[slot.items[index]];
      item.attempt([&] {
        if (task.error) std::rethrow_exception(task.error);
        item.size += task.output.size();
      });
      if (item.error) last_failed_ = slot.items[index];
    }
  }

 private:
  // Nothing at the item's end. A fault gets a task too, and so waits for the frames before it.
  std::optional<engine::DecodeTask> next_task(Slot& slot) try {
    const DecodeItem& item = items_[next_];
    if (frames_ ? last_failed_ == next_ : item.error.has_value()) return std::nullopt;
    if (!frames_) frames_.emplace(reader_.emplace(*item.encoded, item.streams), item.range);
    auto task = frames_->next(slot.buffers);
    if (!task) return std::nullopt;
    io::check_fit(frames_->place_of(*task), frames_->size_of(*task), item.plain.size());
    task->output = item.plain.subspan(frames_->place_of(*task), frames_->size_of(*task));
    return task;
  } catch (const Error&) {
    return {{.error = std::current_exception()}};
  }

  std::span<DecodeItem> items_;
  uint64_t total_ = 0;
  uint64_t taken_ = 0;
  size_t next_ = 0;
  std::atomic<size_t> last_failed_ = SIZE_MAX;  // The rest of that item is skipped.
  std::optional<StrkReader> reader_;            // These two are the next item's, once that is begun.
  std::optional<RangeReader> frames_;
};

}  // namespace

void decode_batch(Pipeline& pipeline, std::span<DecodeItem> items) {
  const io::Request request;
  DecodeBatchJob job{pipeline, items, request};
  pipeline.run(job, false);
}

}  // namespace streak::pipeline
