#pragma once

#include "array/ops/executor.hpp"

namespace streak::array {

// Union-find over runs, without locks. A set's root is its first run.
class DisjointSets {
 public:
  constexpr DisjointSets(std::span<uint32_t> parents, WorkRange range) : parents_{parents}, range_{range} {}

  STREAK_HOST_DEVICE void unite(size_t first, size_t second) const {
    uint32_t a = load_relaxed(parents_[first]);
    uint32_t b = load_relaxed(parents_[second]);
    while (a != b) {
      a = root_of(a);
      b = root_of(b);
      const uint32_t low = min_of(a, b);
      const uint32_t high = max_of(a, b);
      if (low == high) return;
      // If another thread has given it a parent meanwhile, that one is united instead.
      a = range_.compare_exchange(parents_[high], high, low);
      if (a == high) return;
      b = low;
    }
  }

  // Once all are united: makes a run's parent its root. Other threads' progress shortens the way.
  STREAK_HOST_DEVICE void flatten(size_t run) const {
    for (uint32_t parent = load_relaxed(parents_[run]), next = 0; (next = load_relaxed(parents_[parent])) != parent;)
      store_relaxed(parents_[run], parent = next);
  }

 private:
  // It halves the path on the way.
  STREAK_HOST_DEVICE uint32_t root_of(uint32_t run) const {
    for (uint32_t parent = 0; (parent = load_relaxed(parents_[run])) != run;) {
      const uint32_t next = load_relaxed(parents_[parent]);
      if (next != parent) store_relaxed(parents_[run], next);
      run = next;
    }
    return run;
  }

  std::span<uint32_t> parents_;
  WorkRange range_;
};

// Calls unite(range, sets) for each range of the runs, and then makes each run's parent its root again.
template <class A, class Unite>
void unite_sets(Executor<A>& executor, std::span<uint32_t> roots, Unite unite) {
  executor.for_each_range(roots.size(), STREAK_LAMBDA(WorkRange range) { unite(range, DisjointSets{roots, range}); });
  for_each(
      executor, roots.size(), STREAK_LAMBDA(size_t run, WorkRange range) { DisjointSets{roots, range}.flatten(run); });
}

}  // namespace streak::array
