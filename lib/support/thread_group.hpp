// For code that must give one result on the host and on a GPU. It is written once, for a group of threads that all
// run it: a `SingleThread`, or a `ThreadBlock` (thread_block.cuh). What it computes must not depend on their order.
#pragma once

#include <array>
#include <utility>

#include "support/bytes.hpp"

#ifdef __CUDACC__
#define STREAK_HOST_DEVICE __host__ __device__
#else
#define STREAK_HOST_DEVICE
#endif

// Unrolls the next loop so many times, on a GPU.
#ifdef __CUDA_ARCH__
#define STREAK_PRAGMA(text) _Pragma(#text)
#define STREAK_UNROLL(times) STREAK_PRAGMA(unroll times)
#else
#define STREAK_UNROLL(times)
#endif

namespace streak {

// By value: device code cannot refer to a constant, as std::min would.
template <class T>
constexpr T min_of(T a, std::type_identity_t<T> b) {
  return b < a ? b : a;
}

template <class T>
constexpr T max_of(T a, std::type_identity_t<T> b) {
  return a < b ? b : a;
}

// Of a number that is not 0.
STREAK_HOST_DEVICE inline uint32_t floor_log2(uint32_t number) {
#ifdef __CUDA_ARCH__
  return 31 - __clz(number);
#else
  return 31U ^ static_cast<uint32_t>(__builtin_clz(number));
#endif
}

STREAK_HOST_DEVICE inline uint32_t bit_width(uint32_t number) { return number == 0 ? 0 : floor_log2(number) + 1; }

// From an address that is aligned for it. A GPU would otherwise load byte by byte.
STREAK_HOST_DEVICE inline uint64_t load_aligned_word(const uint8_t* bytes) {
  uint64_t word = 0;
  memcpy(&word, __builtin_assume_aligned(bytes, sizeof word), sizeof word);
  return word;
}

// Calls work(0) to work(Count - 1), with no loop left in the machine code.
template <uint32_t Count, class Work>
[[gnu::always_inline]] STREAK_HOST_DEVICE inline void unrolled(const Work& work) {
  if constexpr (Count > 1) unrolled<Count - 1>(work);
  work(Count - 1);
}

// Hands out arrays from memory that its maker has sized. Each starts on a multiple of `alignment`.
struct Scratch {
  static constexpr size_t alignment = 32;

  template <class T>
  constexpr T* take(size_t count) {
    void* taken = next;
    next += round_up(count * sizeof(T), alignment);
    return static_cast<T*>(taken);
  }

  std::byte* next;
};

struct IndexRange {
  uint32_t first;
  uint32_t last;  // Not included.
};

// One of several threads or blocks that divide some work.
struct Share {
  uint32_t index;
  uint32_t count;
};

// All threads call each member, but for the atomic ones. Those that take a function end with a barrier.
class SingleThread {
 public:
  template <class Work>
  static void once(const Work& work) {
    work();
  }

  template <class Work>
  static void for_each(uint32_t count, const Work& work) {
    for (uint32_t index = 0; index < count; ++index) work(index);
  }

  // The same, for work(index, thread) that `warp_size` threads can share.
  static constexpr uint32_t warp_size = 1;
  template <class Work>
  static void for_each_by_warp(uint32_t count, const Work& work) {
    for_each(count, [&](uint32_t index) { work(index, 0U); });
  }

  // Over those threads, which must all call them.
  template <class T>
  static T warp_sum(T part) {
    return part;
  }
  static uint32_t warp_max(uint32_t part) { return part; }
  static uint32_t warp_exclusive_sum(uint32_t /*part*/) { return 0; }

  // The same, for work(index, share) that the threads divide among them. There are no more indices than a warp has
  // threads on a GPU.
  template <class Work>
  static void share_each(uint32_t count, const Work& work) {
    for_each(count, [&](uint32_t index) { work(index, Share{0, 1}); });
  }

  template <class T>
  static T sum(T part) {
    return part;
  }
  // Replaces each with its sum. There are no more than a warp has threads on a GPU.
  template <size_t Count>
  static void sum_each(std::array<uint32_t, Count>& /*parts*/) {}
  static uint32_t max(uint32_t part) { return part; }
  static bool any(bool holds) { return holds; }
  // Replaces each number with the sum of those before it, and returns the sum of all.
  static uint32_t exclusive_sum(uint32_t* numbers, uint32_t count) {
    uint32_t total = 0;
    for_each(count, [&](uint32_t index) { total += std::exchange(numbers[index], total); });
    return total;
  }

  // In each of several sequences of `length` buckets, replaces a bucket with what `last` holds for it, and leaves its
  // own index there. No two sequences have a bucket in common.
  static void exchange_in_order(uint32_t* buckets, uint32_t sequences, uint32_t length, uint32_t* last) {
    for_each(sequences * length, [&](uint32_t index) { buckets[index] = std::exchange(last[buckets[index]], index); });
  }

  // These return the old value.
  static uint32_t atomic_add(uint32_t& word, uint32_t value) { return std::exchange(word, word + value); }
  static uint32_t atomic_or(uint32_t& word, uint32_t value) { return std::exchange(word, word | value); }
  static uint32_t atomic_fill_zero(uint32_t& word, uint32_t value) {
    return std::exchange(word, word == 0 ? value : word);
  }
};

}  // namespace streak
