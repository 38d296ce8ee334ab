#pragma once

#include "support/fork.hpp"

namespace streak {

// A value that is made at its first use, by any thread. No lock is held meanwhile, since a fork could leave it taken.
// So two threads may both make it.
template <class T>
class Lazy {
 public:
  const T* if_made() const {
    const std::scoped_lock lock{shared_state_mutex()};
    return value_.get();
  }

  template <class Make>
  const T& get(const Make& make) {
    if (const T* made = if_made()) return *made;
    auto made = std::make_unique<const T>(make());
    const std::scoped_lock lock{shared_state_mutex()};
    if (!value_) value_ = std::move(made);
    return *value_;
  }

 private:
  std::unique_ptr<const T> value_;
};

}  // namespace streak
