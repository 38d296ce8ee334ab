#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace streak::pipeline {

// Threads that help with one job after another, and sleep between them.
class Crew {
 public:
  Crew() = default;
  Crew(const Crew&) = delete;
  Crew& operator=(const Crew&) = delete;
  ~Crew();

  // Has `count` more threads call `job`, and returns how many the system allowed. The job must not throw, and must be
  // the same until `dismiss`.
  size_t summon(size_t count, const std::function<void()>& job) noexcept;

  // Waits for those that have begun the job. The others never will.
  void dismiss() noexcept;

 private:
  void serve();

  std::mutex mutex_;
  std::condition_variable summoned_;
  std::condition_variable finished_;
  const std::function<void()>* job_ = nullptr;
  size_t wanted_ = 0;
  size_t working_ = 0;
  bool disbanded_ = false;
  std::vector<std::thread> threads_;
};

}  // namespace streak::pipeline
