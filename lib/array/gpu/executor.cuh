// Runs operations on a GPU. ops/executor.hpp says what its members do.
#pragma once

#include "array/gpu/device_work.hpp"
#include "array/gpu/tally_slots.cuh"
#include "cuda/gpu/launch.cuh"

namespace streak::array {

// Divides the indices below `count` among the threads of a launch.
struct Partition {
  size_t threads() const { return divide_up(count, grain); }
  Launches::Grid grid() const { return {divide_up(threads(), ThreadBlock::size)}; }

  __device__ static size_t thread() { return size_t{blockIdx.x} * ThreadBlock::size + ThreadBlock::rank(); }
  __device__ bool has_work() const { return thread() * grain < count; }
  __device__ WorkRange range() const { return {thread() * grain, min_of((thread() + 1) * grain, count)}; }

  size_t count;
  size_t grain;
};

// One type for both passes of `collect`, so that the work is compiled once. Without a place, it only counts.
template <class T>
struct DeviceOutput {
  __device__ void add(const T& item) { add_if(true, item); }
  __device__ void add_if(bool condition, const T& item) {
    if (condition && items != nullptr) items[size] = item;
    size += condition ? 1 : 0;
  }

  T* items;
  uint64_t size;
};

template <class Work>
__global__ void __launch_bounds__(ThreadBlock::size) for_each_range_kernel(const Partition partition, const Work work) {
  if (partition.has_work()) work(partition.range());
}

// Without `items`, it writes each thread's count. With them, `ends` holds the scan of those.
template <class T, class Work>
__global__ void __launch_bounds__(ThreadBlock::size)
    collect_kernel(const Partition partition, const Work work, uint64_t* ends, T* items) {
  if (!partition.has_work()) return;
  const size_t thread = Partition::thread();
  DeviceOutput<T> out{items, items == nullptr || thread == 0 ? 0 : ends[thread - 1]};
  if (items != nullptr && ends[thread] == out.size) return;
  work(partition.range(), out);
  if (items == nullptr) ends[thread] = out.size;
}

template <class Work>
__global__ void __launch_bounds__(ThreadBlock::size)
    sum_by_key_kernel(const Partition partition, const Work work, const DeviceTallies all) {
  __shared__ TallySlot slots[BlockTallies::size];
  ThreadBlock::for_each(BlockTallies::size, [&](uint32_t slot) { slots[slot] = {}; });
  BlockTallies own{slots, all};
  if (partition.has_work() && load_relaxed(all.totals->has_overflowed) == 0) work(partition.range(), own);
  __syncthreads();
  ThreadBlock::for_each(BlockTallies::size, [&](uint32_t slot) {
    if (slots[slot].is_used()) all.add(slots[slot].tally());
  });
}

template <>
class Executor<CudaArray> {
 public:
  explicit Executor(const CudaArray& array) : work_{array} {}

  template <class T>
  OwnedSpan<T> allocate(size_t count) const {
    return work_.allocate<T>(count);
  }

  template <class T>
  OwnedSpan<T> upload(std::span<const T> items) const {
    OwnedSpan<T> list = allocate<T>(items.size());
    work_.copy(list.span.data(), items.data(), items.size_bytes());
    return list;
  }

  template <class T>
  std::vector<std::remove_const_t<T>> download(std::span<T> items) const {
    std::vector<std::remove_const_t<T>> copy(items.size());
    work_.copy(copy.data(), items.data(), items.size_bytes());
    work_.wait();
    return copy;
  }

  template <class Work>
  void for_each_range(size_t count, const Work& work, size_t grain = 1) const {
    launch(for_each_range_kernel<Work>, {count, grain}, work);
  }

  template <class T, class Work>
  OwnedSpan<T> collect(size_t count, const Work& work, size_t grain = 1) const {
    const Partition partition{count, grain};
    const auto ends = allocate<uint64_t>(partition.threads());
    launch(collect_kernel<T, Work>, partition, work, ends.span.data(), nullptr);
    OwnedSpan<T> list = allocate<T>(scan(ends.span));
    if (!list.span.empty()) launch(collect_kernel<T, Work>, partition, work, ends.span.data(), list.span.data());
    return list;
  }

  template <class Work>
  std::vector<Tally> sum_by_key(size_t count, const Work& work, size_t grain = 1) const {
    return tally(count, [&](DeviceTallies all) { launch(sum_by_key_kernel<Work>, {count, grain}, work, all); });
  }

  uint64_t scan(std::span<uint64_t> numbers) const;
  void sort(std::span<uint64_t> keys, std::span<uint32_t> values, int bits) const;

  OwnedSpan<Run> load(const CudaArray& array) const;
  CudaArray store(ArraySpec spec, RunSpan runs) const;
  // An array's runs are all on the device already, so there is only ever one list.
  static NextRuns stream(const CudaArray& /*array*/, Order /*order*/) { return nullptr; }
  CudaArray store(const ArraySpec& spec, const NextRuns& next) const {
    return store(spec, RunSpan{spec.item_count() == 0 ? OwnedSpan<Run>{} : next()});
  }

 private:
  template <class... Parameters>
  void launch(void (*kernel)(Partition, Parameters...), Partition partition,
              const std::type_identity_t<Parameters>&... arguments) const {
    check_list_size(partition.count, 0, 0);
    DeviceWork::check_launch(Launches{work_.stream()}.add(kernel, partition.grid(), partition, arguments...).status());
  }

  // Calls `add_all` with ever larger tables, until one has room.
  std::vector<Tally> tally(size_t count, const std::function<void(DeviceTallies)>& add_all) const;

  DeviceWork work_;
};

}  // namespace streak::array
