// Runs operations on the host's threads. ops/executor.hpp says what its members do.
#pragma once

#include <thread>

#include <streak/options.hpp>

#include "array/ops/executor.hpp"
#include "array/ops/radix_sort.hpp"
#include "array/tally_table.hpp"
#include "spec/array_spec.hpp"
#include "support/buffer.hpp"
#include "support/thread_pool.hpp"

namespace streak {
class Array;
}  // namespace streak

namespace streak::array {

template <>
class Executor<Array> {
 public:
  // Of the options, it uses the threads, `max_output` and `poll`.
  explicit Executor(const Options& options) : options_{options} {}
  explicit Executor(const Array& array);

  // The items that one thread has collected. It grows as need be.
  template <class T>
  class Output {
   public:
    // Pages cost nothing until they are written, so the guess may be high.
    Output(const Executor& executor, size_t expected) : executor_{&executor} { grow(std::min(expected, 4 * MiB)); }

    void add(const T& item) { add_if(true, item); }
    // Without a branch on the condition, which is seldom predictable.
    void add_if(bool condition, const T& item) {
      if (next_ == end_) [[unlikely]]
        grow(2 * size());
      *next_ = item;
      next_ += condition ? 1 : 0;
    }

    // Room for so many more, which the caller writes.
    std::span<T> extend(size_t count) {
      if (count > static_cast<size_t>(end_ - next_)) grow(2 * size() + count);
      return {std::exchange(next_, next_ + count), count};
    }

    size_t size() const { return static_cast<size_t>(next_ - list_.span.data()); }
    OwnedSpan<T> list() const {
      check_list_size(size(), sizeof(T), executor_->options_.max_output);
      return {list_.span.first(size()), list_.memory};
    }

   private:
    [[gnu::noinline]] void grow(size_t capacity) {
      check_list_size(size(), sizeof(T), executor_->options_.max_output);
      OwnedSpan<T> larger = reserve<T>(std::max<size_t>(capacity, 64));
      next_ = std::copy(list_.span.data(), next_, larger.span.data());
      list_ = std::move(larger);
      end_ = list_.span.data() + list_.span.size();
    }

    const Executor* executor_;
    OwnedSpan<T> list_;
    T* next_ = nullptr;
    T* end_ = nullptr;
  };

  template <class T>
  OwnedSpan<T> allocate(size_t count) const {
    check_list_size(count, sizeof(T), options_.max_output);
    return reserve<T>(count);
  }

  template <class T>
  OwnedSpan<T> upload(std::span<const T> items) const {
    OwnedSpan<T> list = allocate<T>(items.size());
    std::ranges::copy(items, list.span.begin());
    return list;
  }

  template <class T>
  static std::vector<std::remove_const_t<T>> download(std::span<T> items) {
    return {items.begin(), items.end()};
  }

  template <class Work>
  void for_each_range(size_t count, const Work& work, size_t /*grain*/ = 1) {
    run(count, threads_for(count), [&](WorkRange range, size_t /*thread*/) { Work{work}(range); });
  }

  template <class T, class Work>
  OwnedSpan<T> collect(size_t count, const Work& work, size_t /*grain*/ = 1) {
    const size_t threads = threads_for(count);
    std::vector<Output<T>> outputs;
    outputs.reserve(threads);
    while (outputs.size() < threads) outputs.emplace_back(*this, 3 * count / threads);
    std::vector<Part> parts(divide_up(count, range_length));
    run(count, threads, [&](WorkRange range, size_t thread) {
      Output<T> out = std::move(outputs[thread]);  // On a cache line of its own.
      const size_t first = out.size();
      Work{work}(range, out);
      parts[range.first / range_length] = {thread, first, out.size() - first};
      outputs[thread] = std::move(out);
    });
    if (threads == 1) return outputs[0].list();
    size_t size = 0;
    for (Part& part : parts) part.place = std::exchange(size, size + part.size);
    OwnedSpan<T> list = allocate<T>(size);
    run(count, threads, [&](WorkRange range, size_t /*thread*/) {
      const Part& part = parts[range.first / range_length];
      std::ranges::copy(outputs[part.thread].list().span.subspan(part.first, part.size),
                        list.span.subspan(part.place).begin());
    });
    return list;
  }

  template <class Work>
  std::vector<Tally> sum_by_key(size_t count, const Work& work, size_t /*grain*/ = 1) {
    const size_t threads = threads_for(count);
    tables_.resize(std::max(threads, tables_.size()));
    run(count, threads, [&](WorkRange range, size_t thread) { Work{work}(range, tables_[thread]); });
    std::vector<Tally> tallies;
    for (TallyTable& table : std::span{tables_}.first(threads)) table.move_to(tallies);
    return tallies;
  }

  static uint64_t scan(std::span<uint64_t> numbers);
  static void sort(std::span<uint64_t> keys, std::span<uint32_t> values, int /*bits*/) { radix_sort(keys, values); }

  static OwnedSpan<Run> load(const Array& array);
  Array store(ArraySpec spec, OwnedSpan<Run> runs) const;
  NextRuns stream(const Array& array, Order order);
  // A result of many lists and runs is encoded as they come.
  Array store(const ArraySpec& spec, const NextRuns& next) const;

 private:
  // Long enough that a call costs nothing, and short enough that Ctrl-C is answered and the threads end together.
  static constexpr size_t range_length = 16 * KiB;

  // What one range has given: where it lies in its thread's output, and in the whole.
  struct Part {
    size_t thread = 0;
    size_t first = 0;
    size_t size = 0;
    size_t place = 0;
  };

  template <class T>
  static OwnedSpan<T> reserve(size_t count) {
    auto buffer = std::make_shared<Buffer>();
    const auto items = as_span_of<T>(buffer->reserve_whole(count * sizeof(T)));
    return {items, std::move(buffer)};
  }

  // Throws if the count is past the limit.
  size_t threads_for(size_t count);
  void run(size_t count, size_t threads, const std::function<void(WorkRange range, size_t thread)>& work);

  Options options_;
  size_t processors_ = options_.threads;                 // 0 until the system is asked.
  std::thread::id caller_ = std::this_thread::get_id();  // Only it polls.
  std::vector<TallyTable> tables_;                       // Kept, so that the next window need not grow them again.
  ThreadPool pool_;
};

}  // namespace streak::array
