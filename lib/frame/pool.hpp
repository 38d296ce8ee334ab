#pragma once

#include <array>
#include <atomic>
#include <list>
#include <mutex>
#include <utility>

namespace streak {

// Lends out things that are costly to make, to any thread. There are hardly more than were ever out at once.
//
// Each thread has a shelf, and looks there first. So it gets what is in its own cache, and waits for no other thread.
template <class Thing>
class Pool {
  struct alignas(64) Shelf {
    std::mutex mutex;
    std::list<Thing> idle;
  };

 public:
  // Holds one thing, or none. It must not outlive the pool.
  class Loan {
   public:
    Loan() = default;
    Loan(Loan&& other) noexcept { *this = std::move(other); }
    Loan& operator=(Loan&& other) noexcept {
      std::swap(home_, other.home_);
      thing_.swap(other.thing_);
      return *this;
    }
    ~Loan() {
      if (thing_.empty()) return;
      const std::scoped_lock lock{home_->mutex};
      home_->idle.splice(home_->idle.begin(), thing_);
    }

    explicit operator bool() const { return !thing_.empty(); }
    Thing& operator*() { return thing_.front(); }
    Thing* operator->() { return &thing_.front(); }

   private:
    friend class Pool;

    Shelf* home_ = nullptr;
    std::list<Thing> thing_;
  };

  // If none is idle, one is made from `arguments`.
  template <class... Arguments>
  Loan lend(const Arguments&... arguments) {
    const size_t own = thread_number();
    Loan loan;
    loan.home_ = &shelves_[own % shelves_.size()];
    for (size_t step = 0; step < shelves_.size() && !loan; ++step) {
      Shelf& shelf = shelves_[(own + step) % shelves_.size()];
      const std::scoped_lock lock{shelf.mutex};
      if (!shelf.idle.empty()) loan.thing_.splice(loan.thing_.end(), shelf.idle, shelf.idle.begin());
    }
    if (!loan) loan.thing_.emplace_back(arguments...);
    return loan;
  }

 private:
  static size_t thread_number() {
    static std::atomic<size_t> threads = 0;
    thread_local const size_t number = threads++;
    return number;
  }

  std::array<Shelf, 16> shelves_;
};

}  // namespace streak
