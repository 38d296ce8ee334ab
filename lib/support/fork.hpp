// What keeps the library usable in the child of a fork, which has none of its parent's other threads.
#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <tuple>

namespace streak {

// These locks are held across a fork, so a child never finds one taken.
std::mutex& shared_state_mutex();
std::mutex& temporary_names_mutex();

// Is higher in a child than in its parent. Unlike getpid, it takes no system call.
uint64_t fork_depth();

// Owns something that only the process that made it can use or destroy: threads, or CUDA's handles. A child finds it
// empty.
template <class T>
class ProcessLocal {
 public:
  ProcessLocal() = default;
  ProcessLocal(const ProcessLocal&) = delete;
  ProcessLocal& operator=(const ProcessLocal&) = delete;
  ~ProcessLocal() { reset(); }  // NOLINT(modernize-use-equals-default): a child must not free it.

  T* get() const { return depth_ == fork_depth() ? owned_.get() : nullptr; }

  void reset(std::unique_ptr<T> other = nullptr) {
    if (get() == nullptr) std::ignore = owned_.release();
    owned_ = std::move(other);
    depth_ = fork_depth();
  }

 private:
  std::unique_ptr<T> owned_;
  uint64_t depth_ = 0;
};

}  // namespace streak
