#include "support/thread_pool.hpp"

#include <algorithm>
#include <atomic>
#include <exception>

namespace streak {

ThreadPool::~ThreadPool() {
  {
    const std::scoped_lock lock{mutex_};
    stopping_ = true;
  }
  submitted_.notify_all();
  for (auto& thread : threads_) thread.join();
}

size_t ThreadPool::submit(size_t count, const std::function<void()>& task) noexcept {
  std::unique_lock lock{mutex_};
  const size_t busy = running_ + pending_;
  try {
    while (threads_.size() < busy + count) threads_.emplace_back([this] { serve(); });
  } catch (const std::exception&) {
    count = threads_.size() - busy;
  }
  task_ = &task;
  pending_ += count;
  lock.unlock();
  if (count == 1) submitted_.notify_one();
  if (count > 1) submitted_.notify_all();
  return count;
}

void ThreadPool::wait() noexcept {
  std::unique_lock lock{mutex_};
  pending_ = 0;
  finished_.wait(lock, [&] { return running_ == 0; });
}

void ThreadPool::for_each(size_t count, size_t threads, const std::function<void(size_t, size_t)>& work) {
  using Failure = std::pair<size_t, std::exception_ptr>;
  std::vector<Failure> failures(threads, {count, nullptr});
  std::atomic<size_t> next = 0;
  std::atomic<size_t> helpers = 0;
  const auto run = [&](size_t thread) {
    for (size_t index = next++; index < count; index = next++) {
      try {
        work(index, thread);
      } catch (...) {
        failures[thread] = {index, std::current_exception()};
        next = count;
      }
    }
  };
  const std::function<void()> help = [&] { run(++helpers); };
  if (threads > 1) submit(threads - 1, help);
  run(0);
  if (threads > 1) wait();
  if (const auto first = std::ranges::min(failures, {}, &Failure::first).second) std::rethrow_exception(first);
}

void ThreadPool::serve() {
  for (std::unique_lock lock{mutex_};;) {
    submitted_.wait(lock, [&] { return pending_ > 0 || stopping_; });
    if (stopping_) return;
    --pending_;
    ++running_;
    const auto& task = *task_;
    lock.unlock();
    task();
    lock.lock();
    if (--running_ == 0) finished_.notify_one();
  }
}

}  // namespace streak
