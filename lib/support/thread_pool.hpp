#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

namespace streak {

// How many processors this process may use, by its affinity mask, its cgroups' quotas and its address space.
size_t usable_processors();
// The least quota of its cgroups and their parents, in whole processors; SIZE_MAX if there is none. `root` is put
// before /proc and /sys.
size_t cgroup_processors(const std::string& root = {});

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
