#include "pipeline/scheduler.hpp"

#include <condition_variable>
#include <exception>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

#include "frame/limits.hpp"

namespace streak::pipeline {
namespace {

// A smaller frame is done before a new thread is ready for the next.
constexpr uint64_t bytes_worth_a_thread = 1 * MiB;

// No thread has a role. Each does the step nearest to the output that it can, so a slow stage draws more threads, and
// without a background engine a frame stays in one core's cache.
class Scheduler {
 public:
  Scheduler(std::span<Slot* const> slots, const Schedule& schedule)
      : schedule_{&schedule},
        crew_{schedule.warm_crew ? schedule.warm_crew : &own_crew_},
        helpers_to_come_{std::min(schedule.threads, slots.size()) - 1},
        free_{slots.rbegin(), slots.rend()},
        trips_(slots.size()) {
    // The steps below then never allocate, so only a slot's own steps can throw.
    started_.reserve(slots.size());
  }

  size_t run() {
    if (schedule_->warm_crew) helpers_ = crew_->summon(std::exchange(helpers_to_come_, 0), help_);
    work();
    crew_->dismiss();
    if (failure_) std::rethrow_exception(failure_);
    return helpers_ + 1;
  }

 private:
  using Lock = std::unique_lock<std::mutex>;

  struct Trip {
    Slot* slot = nullptr;
    std::exception_ptr failure;
    bool finished = false;
  };

  Trip& trip(uint64_t number) { return trips_[number % trips_.size()]; }
  bool can_emit() { return !emitting_ && emitted_ < taken_ && trip(emitted_).finished; }
  bool can_take() const { return !taking_ && !input_ended_ && !free_.empty(); }

  void work() {
    for (Lock lock{mutex_}; !failure_;) {
      const bool other_work = can_emit() || can_take();
      if (started_.size() > (other_work ? schedule_->background : 0)) {
        finish(lock);
      } else if (can_emit()) {
        emit(lock);
      } else if (can_take()) {
        take_and_start(lock);
      } else if (input_ended_) {
        break;  // Each frame that is left is with a thread, which will see it through.
      } else {
        wait(lock);
      }
    }
    changed_.notify_all();
  }

  void wait(Lock& lock) {
    if (taking_ && schedule_->warm_crew) {  // It will be over long before a sleeper could be woken.
      lock.unlock();
      std::this_thread::yield();
      lock.lock();
      return;
    }
    ++idle_;
    changed_.wait(lock);
    --idle_;
  }

  void take_and_start(Lock& lock) {
    Trip& next = trip(taken_) = {.slot = free_.back()};  // The slot that was used last is the warmest.
    free_.pop_back();
    std::optional<uint64_t> size;
    taking_ = true;
    attempt(lock, next, [&] { size = next.slot->take(); });
    taking_ = false;
    if (size || next.failure) ++taken_;
    if (!size) {
      input_ended_ = true;
      return;
    }
    if (can_take()) find_helper(*size);
    if (attempt(lock, next, [&] { next.slot->start(); })) started_.push_back(&next);
  }

  void finish(Lock& lock) {
    Trip& oldest = *started_.front();
    started_.erase(started_.begin());
    bool goes_on = false;
    attempt(lock, oldest, [&] {
      goes_on = oldest.slot->go_on();
      if (!goes_on) oldest.slot->finish();
    });
    if (goes_on) started_.push_back(&oldest);
    oldest.finished = !goes_on;
  }

  void emit(Lock& lock) {
    Trip& next = trip(emitted_);
    emitting_ = true;
    if (can_take() || !started_.empty()) changed_.notify_one();  // This thread may be gone for long.
    if (!next.failure) attempt(lock, next, [&] { next.slot->emit(); });
    emitting_ = false;
    ++emitted_;
    if (next.failure) {
      failure_ = next.failure;
      schedule_->interrupt_input();
    } else {
      settle(lock, *next.slot);
    }
  }

  void settle(Lock& lock, Slot& slot) {
    if (can_emit()) changed_.notify_one();
    lock.unlock();
    slot.settle();
    lock.lock();
    free_.push_back(&slot);
  }

  // Runs a step without the lock. A failure ends the input, and waits for its turn to be emitted.
  template <class Step>
  bool attempt(Lock& lock, Trip& trip, const Step& step) {
    std::exception_ptr failure;
    lock.unlock();
    try {
      step();
    } catch (...) {
      failure = std::current_exception();
    }
    lock.lock();
    if (!failure) return true;
    trip.failure = std::move(failure);
    trip.finished = true;
    input_ended_ = true;
    return false;
  }

  // Threads start only when there is work for them: a small file starts none.
  void find_helper(uint64_t frame_size) {
    if (idle_ > 0) {
      changed_.notify_one();
    } else if (frame_size >= bytes_worth_a_thread && helpers_to_come_ > 0 && !input_ended_) {
      const size_t added = crew_->summon(1, help_);
      helpers_ += added;
      helpers_to_come_ = added == 0 ? 0 : helpers_to_come_ - 1;  // The threads that there are can do it all.
    }
  }

  const Schedule* schedule_;
  const std::function<void()> help_ = [this] { work(); };
  Crew own_crew_;
  Crew* crew_;
  size_t helpers_to_come_;
  size_t helpers_ = 0;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<Slot*> free_;
  std::vector<Trip> trips_;  // A ring of the frames between take and emit.
  std::vector<Trip*> started_;
  uint64_t taken_ = 0;
  uint64_t emitted_ = 0;
  size_t idle_ = 0;
  bool taking_ = false;
  bool emitting_ = false;
  bool input_ended_ = false;
  std::exception_ptr failure_;
};

}  // namespace

size_t run(std::span<Slot* const> slots, const Schedule& schedule) try {
  return Scheduler{slots, schedule}.run();
} catch (...) {
  for (Slot* slot : slots) slot->abandon();
  throw;
}

}  // namespace streak::pipeline
