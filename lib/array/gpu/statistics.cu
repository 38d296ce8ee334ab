#include "array/gpu/executor.cuh"
#include "array/gpu/statistics.hpp"
#include "array/ops/merge.hpp"
#include "array/ops/words.hpp"

namespace streak::array {
namespace {

// A thread adds up so many runs alone, which keeps the atomic operations on the background's totals few.
constexpr size_t runs_per_thread = 16;

__device__ void add_atomically(Extent& total, const Extent& part) {
  using Word = unsigned long long;
  if (part.start < load_relaxed(total.start)) atomicMin(reinterpret_cast<Word*>(&total.start), part.start);
  if (part.stop > load_relaxed(total.stop)) atomicMax(reinterpret_cast<Word*>(&total.stop), part.stop);
  atomicAdd(&total.twice_sum, part.twice_sum);
}

}  // namespace

// Sorted by value, a label's runs follow each other.
DeviceTotals add_up_labels(const CudaArray& array, const Position& start) {
  const Dtype dtype = array.dtype();
  const size_t axes = start.axis_count();
  Executor<CudaArray> executor{array};
  const OwnedSpan<Run> run_list = executor.load(array);
  const RunSpan runs = run_list;
  const auto order_list = indices_below(executor, runs.size());
  const std::span order = order_list.span;
  const auto key_list = sort_by(
      executor, order, sort_key_bits(dtype),
      STREAK_LAMBDA(uint32_t run) { return sort_key(canonical(runs[run].value, dtype), dtype); });
  const std::span keys = key_list.span;
  const auto last_list = indices_where(
      executor, keys.size(), STREAK_LAMBDA(size_t at) { return at + 1 == keys.size() || keys[at] != keys[at + 1]; });
  const std::span lasts = last_list.span;

  const auto count_list = filled<uint64_t>(executor, lasts.size(), 0);
  const auto extent_list = filled(executor, lasts.size() * axes, Extent{});
  const std::span counts = count_list.span;
  const std::span extents = extent_list.span;
  const auto add_runs = STREAK_LAMBDA(WorkRange range) {
    Position position = start;
    size_t label = first_not(0, lasts.size() - 1, [&](size_t each) { return lasts[each] < range.first; });
    for (size_t at = range.first; at < range.last; ++label) {
      uint64_t count = 0;
      std::array<Extent, max_axes> own{};
      for (; at < range.last && at <= lasts[label]; ++at) {
        const uint64_t item = start_of(runs, order[at]);
        position.move_to(item);
        position.add_run(runs[order[at]].end - item, own.data());
        count += runs[order[at]].end - item;
      }
      range.add(counts[label], count);
      for (size_t axis = 0; axis < axes; ++axis) add_atomically(extents[label * axes + axis], own[axis]);
    }
  };
  executor.for_each_range(runs.size(), add_runs, runs_per_thread);
  const auto words = tabulate<uint64_t>(
      executor, lasts.size(), STREAK_LAMBDA(size_t label) { return runs[order[lasts[label]]].value; });
  return {executor.download(words.span), {executor.download(counts), executor.download(extents)}};
}

uint64_t find_item(const CudaArray& array, uint64_t word, uint64_t to_pass) {
  const Dtype dtype = array.dtype();
  Executor<CudaArray> executor{array};
  const OwnedSpan<Run> run_list = executor.load(array);
  const RunSpan runs = run_list;
  const auto end_list = tabulate<uint64_t>(
      executor, runs.size(), STREAK_LAMBDA(size_t run) {
        return canonical(runs[run].value, dtype) == canonical(word, dtype) ? runs[run].end - start_of(runs, run) : 0;
      });
  const std::span ends = end_list.span;
  executor.scan(ends);
  const auto found = tabulate<uint64_t>(
      executor, 1, STREAK_LAMBDA(size_t) {
        const size_t run = first_not(0, ends.size() - 1, [&](size_t each) { return ends[each] <= to_pass; });
        return runs[run].end - (ends[run] - to_pass);
      });
  return executor.download(found.span)[0];
}

}  // namespace streak::array
