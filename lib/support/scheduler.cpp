#include "support/scheduler.hpp"

#include <exception>
#include <utility>

namespace streak {
namespace {

// A `take` from memory is over long before a sleeper could be woken. One from slow storage is not worth spinning for.
constexpr size_t most_spins = 256;

// No thread has a role. Each does the step nearest to the output that it can, so a slow stage draws more threads, and
// without a GPU a batch stays in one core's cache.
class Scheduler {
 public:
  // Allocates all that it needs here, so that only the job's own steps can throw.
  Scheduler(Job& job, ThreadPool& pool, const Schedule& schedule, void (*poll)())
      : job_{&job},
        pool_{&pool},
        poll_{poll},
        schedule_{schedule},
        helpers_to_come_{std::min(schedule.threads, schedule.slots) - 1},
        in_flight_(schedule.slots) {
    waiting_.reserve(schedule.slots);
    free_slots_.reserve(schedule.slots);
    for (size_t slot = schedule.slots - 1; slot > 0; --slot) free_slots_.push_back(slot);
  }

  // The first batch has been taken, in slot 0.
  size_t run() {
    Lock lock{mutex_};
    add_helpers(std::max<size_t>(schedule_.eager_helpers, 1));
    process(lock, in_flight_[0], 0);
    work(lock, 0);
    lock.unlock();
    pool_->wait();
    if (failure_) std::rethrow_exception(failure_);
    return helpers_ + 1;
  }

 private:
  using Lock = std::unique_lock<std::mutex>;

  struct Batch {
    size_t slot = 0;
    size_t steps = 0;
    std::exception_ptr failure;
    bool is_processed = false;
  };

  Batch& batch(uint64_t number) { return in_flight_[number % in_flight_.size()]; }
  bool can_emit() { return !emitting_ && emitted_ < taken_ && batch(emitted_).is_processed; }
  bool can_take() const { return !taking_ && !input_ended_ && !free_slots_.empty(); }

  void work(Lock& lock, size_t thread) {
    for (size_t spins = 0; !failure_;) {
      const bool has_other_work = can_emit() || can_take();
      if (waiting_.size() > (has_other_work ? schedule_.background : 0)) {
        Batch& oldest = *waiting_.front();
        waiting_.erase(waiting_.begin());
        process(lock, oldest, thread);
      } else if (can_emit()) {
        emit(lock, thread);
      } else if (can_take()) {
        take(lock, thread);
        spins = 0;
      } else if (input_ended_) {
        break;  // Each batch that is left is with a thread, which will see it through.
      } else {
        wait(lock, taking_ && schedule_.eager_helpers > 0 && spins++ < most_spins);
      }
    }
    changed_.notify_all();
  }

  void wait(Lock& lock, bool spins) {
    if (spins) {
      lock.unlock();
      std::this_thread::yield();
      lock.lock();
      return;
    }
    ++idle_;
    changed_.wait(lock);
    --idle_;
  }

  void take(Lock& lock, size_t thread) {
    Batch& next = batch(taken_) = {.slot = free_slots_.back()};  // The slot that was used last is the warmest.
    free_slots_.pop_back();
    std::optional<Job::Taken> taken;
    taking_ = true;
    attempt(lock, next, [&] { taken = job_->take({next.slot, thread}); });
    taking_ = false;
    if (taken || next.failure) ++taken_;
    if (!taken) {
      input_ended_ = true;
      return;
    }
    if (can_take() && idle_ > 0) changed_.notify_one();
    if (can_take() && idle_ == 0 && !taken->is_last) add_helpers(1);
    process(lock, next, thread);
  }

  void poll_if_caller(size_t thread) const {
    if (poll_ != nullptr && thread == 0) poll_();
  }

  void process(Lock& lock, Batch& batch, size_t thread) {
    bool waits = false;
    attempt(lock, batch, [&] {
      if (batch.steps == 0) poll_if_caller(thread);
      waits = job_->process({batch.slot, thread, batch.steps++});
    });
    if (waits) waiting_.push_back(&batch);
    batch.is_processed = !waits;
  }

  void emit(Lock& lock, size_t thread) {
    Batch& next = batch(emitted_);
    const Turn turn{next.slot, thread};
    emitting_ = true;
    if (can_take() || !waiting_.empty()) changed_.notify_one();  // This thread may be gone for long.
    if (!next.failure) {
      attempt(lock, next, [&] {
        poll_if_caller(thread);  // Behind a slow sink, the caller may do nothing else.
        job_->emit(turn);
      });
    }
    emitting_ = false;
    ++emitted_;
    if (next.failure) {
      failure_ = next.failure;
      job_->interrupt();
      return;
    }
    if (can_emit()) changed_.notify_one();
    lock.unlock();
    job_->after_emit(turn);
    lock.lock();
    free_slots_.push_back(turn.slot);
  }

  // Runs a step without the lock. A failure ends the input, and waits for its turn to be emitted.
  template <class Step>
  void attempt(Lock& lock, Batch& batch, const Step& step) {
    std::exception_ptr failure;
    lock.unlock();
    try {
      step();
    } catch (...) {
      failure = std::current_exception();
    }
    lock.lock();
    if (!failure) return;
    batch.failure = std::move(failure);
    batch.is_processed = true;
    input_ended_ = true;
  }

  void add_helpers(size_t wanted) {
    wanted = std::min(wanted, helpers_to_come_);
    if (wanted == 0) return;
    const size_t added = pool_->submit(wanted, help_);
    helpers_ += added;
    helpers_to_come_ = added < wanted ? 0 : helpers_to_come_ - added;  // The threads that there are can do it all.
  }

  Job* job_;
  ThreadPool* pool_;
  void (*poll_)();
  Schedule schedule_;
  const std::function<void()> help_ = [this] {
    Lock lock{mutex_};
    work(lock, ++helpers_begun_);
  };
  size_t helpers_to_come_;
  size_t helpers_ = 0;
  size_t helpers_begun_ = 0;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<size_t> free_slots_;
  std::vector<Batch> in_flight_;  // A ring of the batches between take and emit.
  std::vector<Batch*> waiting_;   // For a GPU, the oldest first.
  uint64_t taken_ = 1;
  uint64_t emitted_ = 0;
  size_t idle_ = 0;
  bool taking_ = false;
  bool emitting_ = false;
  bool input_ended_ = false;
  std::exception_ptr failure_;
};

}  // namespace

size_t run(Job& job, ThreadPool& pool, void (*poll)()) {
  bool has_asked = false;
  for (uint64_t bytes = 0; const auto taken = job.take({});) {
    bytes += taken->size;
    if (bytes >= bytes_worth_a_thread && !taken->is_last && !std::exchange(has_asked, true)) {
      if (const Schedule schedule = job.make_schedule(); schedule.slots > 1)
        return Scheduler{job, pool, schedule, poll}.run();
    }
    if (poll != nullptr) poll();
    for (Turn turn; job.process(turn);) ++turn.step;
    job.emit({});
    job.after_emit({});
  }
  return 1;
}

}  // namespace streak
