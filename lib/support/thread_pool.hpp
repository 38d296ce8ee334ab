#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace streak {

// Threads that help with one task after another, and sleep between them. Each starts when it is first needed.
class ThreadPool {
 public:
  ThreadPool() = default;
  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;
  ~ThreadPool();

  // Has `count` more threads call `task`, and returns how many the system allowed. The task must not throw, and must be
  // the same until `wait`.
  size_t submit(size_t count, const std::function<void()>& task) noexcept;
  // Waits for those that have begun the task. The others never will.
  void wait() noexcept;

  // Calls `work` for each index below `count`, on up to so many threads. The caller's has the number 0. After a failure
  // no further index is begun, and that of the lowest index is thrown.
  void for_each(size_t count, size_t threads, const std::function<void(size_t index, size_t thread)>& work);

 private:
  void serve();

  std::mutex mutex_;
  std::condition_variable submitted_;
  std::condition_variable finished_;
  const std::function<void()>* task_ = nullptr;
  size_t pending_ = 0;
  size_t running_ = 0;
  bool stopping_ = false;
  std::vector<std::thread> threads_;
};

}  // namespace streak
