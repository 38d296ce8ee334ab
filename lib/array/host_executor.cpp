#include "array/host_executor.hpp"

#include <numeric>

#include "array/run_lists.hpp"
#include "array/sources/convert_items.hpp"
#include "array/stored_array.hpp"
#include "support/processors.hpp"

namespace streak::array {

Executor<Array>::Executor(const Array& array) : Executor{StoredArray::of(array).options()} {}

uint64_t Executor<Array>::scan(std::span<uint64_t> numbers) {
  std::partial_sum(numbers.begin(), numbers.end(), numbers.begin());
  return numbers.empty() ? 0 : numbers.back();
}

OwnedSpan<Run> Executor<Array>::load(const Array& array) {
  const StoredArray& stored = StoredArray::of(array);
  if (stored.unpacked) return stored.unpacked->runs();
  pipeline::Pass pass{stored.pass_options()};
  return read_runs(*values_of(stored.items(pass)), stored.options());
}

Array Executor<Array>::store(ArraySpec spec, OwnedSpan<Run> runs) const {
  return StoredArray::from_runs(std::move(spec), std::move(runs), options_);
}

NextRuns Executor<Array>::stream(const Array& array, Order order) {
  const StoredArray& stored = StoredArray::of(array);
  const uint64_t items = stored.spec.item_count();
  // Transposing all the runs at once is quicker, but takes several times their memory.
  constexpr uint64_t most_items_to_transpose = 128 * MiB;
  if (stored.unpacked || items == 0 || (stored.spec.order != order && items <= most_items_to_transpose)) return nullptr;
  constexpr size_t runs_per_thread = 128 * KiB;
  constexpr size_t most_threads = 16;
  return stream_runs(stored, order,
                     runs_per_thread * threads_for(std::min<uint64_t>(items / 2, most_threads * 4 * range_length)));
}

Array Executor<Array>::store(const ArraySpec& spec, const NextRuns& next) const {
  return with_run_lists(spec, next, options_);
}

size_t Executor<Array>::threads_for(size_t count) {
  check_list_count(count);
  constexpr size_t ranges_worth_a_thread = 4;
  const size_t wanted = count / range_length / ranges_worth_a_thread;
  if (wanted <= 1) return 1;
  if (processors_ == 0) processors_ = usable_processors();
  return std::min({wanted, processors_, max_threads});
}

void Executor<Array>::run(size_t count, size_t threads, const std::function<void(WorkRange, size_t)>& work) {
  pool_.for_each(divide_up(count, range_length), threads, [&](size_t range, size_t thread) {
    if (options_.poll != nullptr && std::this_thread::get_id() == caller_) options_.poll();
    const size_t first = range * range_length;
    work({first, std::min(first + range_length, count), threads == 1}, thread);
  });
}

}  // namespace streak::array
