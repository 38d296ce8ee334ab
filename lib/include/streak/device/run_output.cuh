// Where encode's runs go: the bound on the output, and the report of a length that does not fit.
#pragma once

#include <cstdint>
#include <cuda/atomic>
#include <limits>
#include <type_traits>
#include <utility>

#include <streak/device/arithmetic.cuh>
#include <streak/device/memory.cuh>

namespace streak::device::detail {

// The last tile knows the number of runs, but any tile may find a length too long, earlier or later. Neither may wait
// for the other. So each leaves a flag here, and whichever finds the other's flag writes the -1.
class Verdict {
 public:
  enum Flag : uint8_t { counted = 1, too_long = 2 };

  // True for the one call that completes the pair.
  __device__ bool raise(Flag flag) {
    const cuda::atomic_ref<uint32_t, cuda::thread_scope_device> flags{flags_};
    return flags.fetch_or(flag, cuda::memory_order_acq_rel) == ((counted | too_long) ^ flag);
  }

 private:
  uint32_t flags_ = 0;
};

template <class ValueIt, class CountIt, class TotalIt>
class RunOutput {
  // An iterator that names no integer type, such as a discard iterator, takes any length.
  using Count = std::conditional_t<std::is_integral_v<ValueOf<CountIt>>, ValueOf<CountIt>, int64_t>;
  static constexpr uint64_t longest_run = std::numeric_limits<Count>::max();

 public:
  RunOutput(ValueIt values, CountIt counts, int64_t capacity, TotalIt runs, int64_t items)
      : values_{values},
        counts_{counts},
        capacity_{static_cast<uint64_t>(capacity)},
        runs_{runs},
        all_fit_{std::cmp_less_equal(items, longest_run)} {}

  // False if, once this many runs are open, nothing is left to write or to check.
  __device__ bool wants_after(uint64_t runs) const { return runs <= capacity_ || !all_fit_; }

  // Writes fewer than 2^31 runs, by their ranks among them, with 32-bit arithmetic.
  class RankWriter {
   public:
    __device__ RankWriter(RunOutput& output, uint64_t first)
        : values_{output.values_ + lesser(first, output.capacity_)},
          counts_{output.counts_ + lesser(first, output.capacity_)},
          room_{static_cast<int>(lesser(output.capacity_ - lesser(first, output.capacity_), INT32_MAX))},
          saw_too_long_{output.saw_too_long_} {}

    template <class Item>
    __device__ void open(int rank, const Item& value) {
      if (rank < room_) values_[rank] = value;
    }

    __device__ void close(int rank, uint64_t length) {
      if (length > longest_run) saw_too_long_ = true;
      if (rank < room_) counts_[rank] = static_cast<Count>(length);
    }

   private:
    ValueIt values_;
    CountIt counts_;
    int room_;
    bool& saw_too_long_;
  };

  __device__ RankWriter from(uint64_t run) { return {*this, run}; }

  // Closes the last of so many runs, if there is one.
  __device__ void close_last(uint64_t runs, uint64_t length) {
    if (runs > 0) from(runs - 1).close(0, length);
  }

  // One thread of the grid calls this, once.
  __device__ void report_count(uint64_t runs, Verdict& verdict) {
    *runs_ = static_cast<int64_t>(runs);
    if (!all_fit_ && verdict.raise(Verdict::counted)) *runs_ = int64_t{-1};
  }

  // Each thread calls this after its last close().
  __device__ void report_lengths(Verdict& verdict) {
    if (saw_too_long_ && verdict.raise(Verdict::too_long)) *runs_ = int64_t{-1};
  }

 private:
  ValueIt values_;
  CountIt counts_;
  uint64_t capacity_;
  TotalIt runs_;
  bool all_fit_;
  bool saw_too_long_ = false;
};

}  // namespace streak::device::detail
