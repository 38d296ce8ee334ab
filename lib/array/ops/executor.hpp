// An operation is written once, as a template over an `Executor`, and is compiled for the host and for a GPU.
//
// An executor has these members. `work` is a STREAK_LAMBDA, which captures spans and numbers by value. It is called for
// disjoint ranges of the indices below `count`, in any order and at once. A GPU's thread gets `grain` of them, and a
// host's thread many thousands.
//
//   allocate<T>(count)                  memory that is not cleared
//   upload(span), download(span)        from and to the host's memory
//   for_each_range(count, work, grain)  work(range)
//   collect<T>(count, work, grain)      work(range, out), which calls out.add(item) or out.add_if(condition, item).
//                                       Gives the items in order. A GPU calls it twice, first to count them.
//   sum_by_key(count, work, grain)      work(range, sums), which calls sums.add(a, b, count). Gives Tallies on the
//                                       host, in no order. A pair may come more than once.
//   scan(numbers)                       replaces each with the sum up to it, and returns the last
//   sort(keys, values, bits)            stably, by the low bits of the keys; the others must be 0
//   load(array), store(spec, runs)      an array's runs, and a new array that takes them over
//   stream(array, order)                the same runs a list at a time, in that order; null if they must be loaded
//   store(spec, next)                   a new array of such lists
#pragma once

#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "support/thread_group.hpp"

#ifdef __CUDACC__
#define STREAK_LAMBDA [=] __device__
#else
#define STREAK_LAMBDA [=]
#endif

namespace streak::array {

// For Array and for CudaArray.
template <class A>
class Executor;

// In a list of them, none is empty, and neighbours may be equal.
struct alignas(16) Run {
  uint64_t end;    // The number of items up to its end, in the stored order.
  uint64_t value;  // See words.hpp.
};

using RunSpan = std::span<const Run>;

constexpr uint64_t start_of(RunSpan runs, size_t run) { return run == 0 ? 0 : runs[run - 1].end; }

// Of runs, rows or anything else that an operation lists. So an index fits 32 bits, and a component's number an int32.
inline constexpr size_t max_list_size = INT32_MAX;
// Throws past that, or if the list would take more than `max_bytes`.
void check_list_size(uint64_t count, size_t item_size, uint64_t max_bytes);
inline void check_list_count(uint64_t count) { check_list_size(count, 0, 0); }

// It keeps its memory, and so do its copies. Work can capture only the span.
template <class T>
struct OwnedSpan {
  operator std::span<const T>() const { return span; }

  std::span<T> span;
  std::shared_ptr<const void> memory;
};

// Gives the runs of an array's next items, with their ends counted from the first of those. It is called only while
// there are more.
using NextRuns = std::function<OwnedSpan<Run>()>;

struct Tally {
  uint64_t a;
  uint64_t b;
  uint64_t count;
};

template <class T>
STREAK_HOST_DEVICE T load_relaxed(const T& shared) {
#ifdef __CUDA_ARCH__
  return *static_cast<const volatile T*>(&shared);
#else
  return __atomic_load_n(&shared, __ATOMIC_RELAXED);
#endif
}

template <class T>
STREAK_HOST_DEVICE void store_relaxed(T& shared, std::type_identity_t<T> value) {
#ifdef __CUDA_ARCH__
  *static_cast<volatile T*>(&shared) = value;
#else
  __atomic_store_n(&shared, value, __ATOMIC_RELAXED);
#endif
}

// One call's indices, and its atomic operations on what other calls may change too.
struct WorkRange {
  // Returns the old value.
  template <class T>
  STREAK_HOST_DEVICE T compare_exchange(T& shared, std::type_identity_t<T> expected,
                                        std::type_identity_t<T> value) const {
#ifdef __CUDA_ARCH__
    using Word = std::conditional_t<sizeof(T) == sizeof(unsigned), unsigned, unsigned long long>;
    return atomicCAS(reinterpret_cast<Word*>(&shared), expected, value);
#else
    if (is_alone) return shared == expected ? std::exchange(shared, value) : shared;
    __atomic_compare_exchange_n(&shared, &expected, value, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED);
    return expected;
#endif
  }

  STREAK_HOST_DEVICE void add(uint64_t& shared, uint64_t value) const {
#ifdef __CUDA_ARCH__
    atomicAdd(reinterpret_cast<unsigned long long*>(&shared), value);
#else
    is_alone ? shared += value : __atomic_add_fetch(&shared, value, __ATOMIC_RELAXED);
#endif
  }

  STREAK_HOST_DEVICE void lower(uint64_t& shared, uint64_t value) const {
    for (uint64_t old = load_relaxed(shared); value < old;) old = compare_exchange(shared, old, value);
  }

  size_t first;
  size_t last;            // Not included.
  bool is_alone = false;  // No other thread is at work, so the host needs no locked instructions.
};

// Calls work(index, range) for each index below `count`.
template <class A, class Work>
void for_each(Executor<A>& executor, size_t count, Work work) {
  executor.for_each_range(
      count, STREAK_LAMBDA(WorkRange range) {
        for (size_t index = range.first; index < range.last; ++index) work(index, range);
      });
}

// A list of make(index).
template <class T, class A, class Make>
OwnedSpan<T> tabulate(Executor<A>& executor, size_t count, Make make) {
  OwnedSpan<T> list = executor.template allocate<T>(count);
  const std::span<T> items = list.span;
  for_each(executor, count, STREAK_LAMBDA(size_t index, WorkRange) { items[index] = make(index); });
  return list;
}

template <class T, class A>
OwnedSpan<T> filled(Executor<A>& executor, size_t count, T value) {
  return tabulate<T>(executor, count, STREAK_LAMBDA(size_t) { return value; });
}

// The indices below `count` for which holds(index).
template <class A, class Holds>
OwnedSpan<uint32_t> indices_where(Executor<A>& executor, size_t count, Holds holds) {
  return executor.template collect<uint32_t>(
      count, STREAK_LAMBDA(WorkRange range, auto& out) {
        for (size_t index = range.first; index < range.last; ++index)
          out.add_if(holds(index), static_cast<uint32_t>(index));
      });
}

// The numbers below `count`.
template <class A>
OwnedSpan<uint32_t> indices_below(Executor<A>& executor, size_t count) {
  return tabulate<uint32_t>(executor, count, STREAK_LAMBDA(size_t index) { return static_cast<uint32_t>(index); });
}

// Sorts indices stably by key_of(index), which has so many bits. Returns the sorted keys.
template <class A, class KeyOf>
OwnedSpan<uint64_t> sort_by(Executor<A>& executor, std::span<uint32_t> indices, int bits, KeyOf key_of) {
  auto keys = tabulate<uint64_t>(executor, indices.size(), STREAK_LAMBDA(size_t at) { return key_of(indices[at]); });
  executor.sort(keys.span, indices, bits);
  return keys;
}

}  // namespace streak::array
