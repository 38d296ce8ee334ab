#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_scan.cuh>

#include <streak/error.hpp>

#include "array/gpu/executor.cuh"

namespace streak::array {
namespace {

// CUB asks about its kernels once for each GPU, and keeps a failure for good. This loads them first, which is the step
// that can run out of memory, and can be tried again.
void load_cub_kernels() {
  thread_local int loaded_on = -1;
  const int device = cub::CurrentDevice();
  if (device == loaded_on && device >= 0) return;
  int version = 0;
  DeviceWork::check_launch(cub::PtxVersionUncached(version));
  loaded_on = device;
}

// Calls launch(temp, temp_bytes) in CUB's manner.
template <class Launch>
void call_cub(const DeviceWork& work, const Launch& launch) try {
  load_cub_kernels();
  size_t size = 0;
  DeviceWork::check_launch(launch(nullptr, size));
  const auto scratch = work.allocate<std::byte>(size);
  DeviceWork::check_launch(launch(scratch.span.data(), size));
} catch (const Error&) {
  throw;
} catch (const std::runtime_error& error) {  // From CUDA 13 on, CUB throws for some failures.
  throw Error{Error::Code::gpu, std::string{"cannot launch a kernel: "} + error.what()};
}

__global__ void __launch_bounds__(ThreadBlock::size)
    list_tallies_kernel(const Partition partition, const DeviceTallies all, Tally* list) {
  if (!partition.has_work()) return;
  const TallySlot slot = all.slots[Partition::thread()];
  if (slot.is_used()) list[atomicAdd(&all.totals->listed, 1)] = slot.tally();
}

}  // namespace

uint64_t Executor<CudaArray>::scan(std::span<uint64_t> numbers) const {
  if (numbers.empty()) return 0;
  call_cub(work_, [&](void* temp, size_t& size) {
    return cub::DeviceScan::InclusiveSum(temp, size, numbers.data(), numbers.data(), static_cast<int>(numbers.size()),
                                         work_.stream());
  });
  return download(numbers.last(1))[0];
}

void Executor<CudaArray>::sort(std::span<uint64_t> keys, std::span<uint32_t> values, int bits) const {
  if (keys.size() <= 1 || bits == 0) return;
  const auto spare_keys = allocate<uint64_t>(keys.size());
  const auto spare_values = allocate<uint32_t>(values.size());
  cub::DoubleBuffer<uint64_t> both_keys{keys.data(), spare_keys.span.data()};
  cub::DoubleBuffer<uint32_t> both_values{values.data(), spare_values.span.data()};
  call_cub(work_, [&](void* temp, size_t& size) {
    return cub::DeviceRadixSort::SortPairs(temp, size, both_keys, both_values, static_cast<int>(keys.size()), 0, bits,
                                           work_.stream());
  });
  if (both_keys.Current() == keys.data()) return;
  work_.copy(keys.data(), both_keys.Current(), keys.size_bytes());
  work_.copy(values.data(), both_values.Current(), values.size_bytes());
}

OwnedSpan<Run> Executor<CudaArray>::load(const CudaArray& array) const {
  const DeviceRunView& table = work_.view_of(array);
  OwnedSpan<Run> runs = allocate<Run>(table.runs);
  DeviceWork::check_launch(launch_load_runs(table, array.dtype(), runs.span.data(), work_.stream()));
  return runs;
}

CudaArray Executor<CudaArray>::store(ArraySpec spec, RunSpan runs) const {
  const Dtype dtype = spec.dtype;
  return work_.make_array(std::move(spec), runs.size(), [&](const DeviceRunView& table) {
    DeviceWork::check_launch(launch_store_runs(runs.data(), dtype, table, work_.stream()));
  });
}

std::vector<Tally> Executor<CudaArray>::tally(size_t count, const std::function<void(DeviceTallies)>& add_all) const {
  constexpr size_t usual_slots = 64 * KiB;
  const size_t ample_slots = std::bit_ceil(4 * count);
  for (size_t size = std::min(usual_slots, ample_slots);; size = std::max(std::min(16 * size, ample_slots), 2 * size)) {
    const auto memory = allocate<TallySlot>(size + 1);  // The last holds the totals.
    const DeviceTallies all{memory.span.data(), size, reinterpret_cast<TallyTotals*>(&memory.span.back())};
    work_.clear(std::as_writable_bytes(memory.span));
    add_all(all);
    // A short list goes straight to the host, which saves a wait.
    const bool is_short = size <= usual_slots;
    const auto bytes =
        is_short ? DeviceWork::allocate_pinned(size * sizeof(Tally)) : allocate<std::byte>(size * sizeof(Tally));
    const std::span list = as_span_of<Tally>(bytes.span);
    launch(list_tallies_kernel, {size, 1}, all, list.data());
    const TallyTotals totals = download(std::span{all.totals, 1})[0];
    if (totals.has_overflowed != 0) continue;
    return is_short ? std::vector<Tally>{list.begin(), list.begin() + totals.listed}
                    : download(list.first(totals.listed));
  }
}

}  // namespace streak::array
