#include "pipeline/scheduler.hpp"

#include <condition_variable>
#include <exception>
#include <mutex>
#include <thread>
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
        max_helpers_{std::min(schedule.threads, slots.size()) - 1},
        free_{slots.rbegin(), slots.rend()},
        trips_(slots.size()) {
    // The steps below then never allocate, so only a slot's own steps can throw.
    started_.reserve(slots.size());
    helpers_.reserve(max_helpers_);
  }

  size_t run() {
    work();
    for (auto& helper : helpers_) helper.join();
    if (failure_) std::rethrow_exception(failure_);
    return helpers_.size() + 1;
  }

 private:
  using Lock = std::unique_lock<std::mutex>;

  struct Trip {
    Slot* slot = nullptr;
    std::exception_ptr failure;
    bool finished = false;
  };

  Trip& trip(uint64_t number) { return trips_[number % trips_.size()]; }
  bool over() const { return failure_ || (input_ended_ && !taking_ && emitted_ == taken_); }
  bool can_emit() { return !emitting_ && emitted_ < taken_ && trip(emitted_).finished; }
  bool can_take() const { return !taking_ && !input_ended_ && !free_.empty(); }

  void work() {
    for (Lock lock{mutex_}; !over();) {
      const bool other_work = can_emit() || can_take();
      if (started_.size() > (other_work ? schedule_->background : 0)) {
        finish(lock);
      } else if (can_emit()) {
        emit(lock);
      } else if (can_take()) {
        take_and_start(lock);
      } else {
        ++idle_;
        changed_.wait(lock);
        --idle_;
      }
    }
    changed_.notify_all();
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
    attempt(lock, oldest, [&] { oldest.slot->finish(); });
    oldest.finished = true;
  }

  void emit(Lock& lock) {
    Trip& next = trip(emitted_);
    emitting_ = true;
    if (can_take() || !started_.empty()) changed_.notify_one();  // This thread may be gone for long.
    if (!next.failure) attempt(lock, next, [&] { next.slot->emit(); });
    emitting_ = false;
    ++emitted_;
    free_.push_back(next.slot);
    if (next.failure) {
      failure_ = next.failure;
      schedule_->interrupt_input();
    }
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
    } else if (frame_size >= bytes_worth_a_thread && helpers_.size() < max_helpers_ && !failure_) {
      try {
        helpers_.emplace_back([this] { work(); });
      } catch (const std::exception&) {
        max_helpers_ = helpers_.size();  // The threads that there are can do it all.
      }
    }
  }

  const Schedule* schedule_;
  size_t max_helpers_;
  std::vector<std::thread> helpers_;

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

size_t run(std::span<Slot* const> slots, const Schedule& schedule) { return Scheduler{slots, schedule}.run(); }

}  // namespace streak::pipeline
