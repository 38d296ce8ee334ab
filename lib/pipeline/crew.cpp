#include "pipeline/crew.hpp"

#include <algorithm>

namespace streak::pipeline {

Crew::~Crew() {
  {
    const std::scoped_lock lock{mutex_};
    disbanded_ = true;
  }
  summoned_.notify_all();
  for (auto& thread : threads_) thread.join();
}

size_t Crew::summon(size_t count, const std::function<void()>& job) noexcept {
  std::unique_lock lock{mutex_};
  const size_t engaged = working_ + wanted_;
  try {
    while (threads_.size() < engaged + count) threads_.emplace_back([this] { serve(); });
  } catch (const std::exception&) {
    count = threads_.size() - engaged;
  }
  job_ = &job;
  wanted_ += count;
  lock.unlock();
  if (count == 1) summoned_.notify_one();
  if (count > 1) summoned_.notify_all();
  return count;
}

void Crew::dismiss() noexcept {
  std::unique_lock lock{mutex_};
  wanted_ = 0;
  finished_.wait(lock, [&] { return working_ == 0; });
}

void Crew::serve() {
  for (std::unique_lock lock{mutex_};;) {
    summoned_.wait(lock, [&] { return wanted_ > 0 || disbanded_; });
    if (disbanded_) return;
    --wanted_;
    ++working_;
    const auto& job = *job_;
    lock.unlock();
    job();
    lock.lock();
    if (--working_ == 0) finished_.notify_one();
  }
}

}  // namespace streak::pipeline
