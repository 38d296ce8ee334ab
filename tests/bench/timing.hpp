#pragma once

#include <algorithm>
#include <cmath>
#include <functional>
#include <vector>

#include "engine/timer.hpp"

namespace streak::bench {

// After a pass to warm up. From the third on, it stops once `budget` seconds are spent.
inline double median_seconds(size_t passes, const std::function<void()>& pass, double budget = HUGE_VAL) {
  pass();
  std::vector<double> times;
  while (times.size() < passes && (times.size() < 3 || budget > 0)) {
    const auto start = engine::Clock::now();
    pass();
    budget -= times.emplace_back(engine::Seconds{engine::Clock::now() - start}.count());
  }
  std::ranges::sort(times);
  return times[times.size() / 2];
}

}  // namespace streak::bench
