#include <type_traits>

#include <streak/device.cuh>

#include "engine/gpu/kernels.hpp"
#include "frame/by_width.hpp"

namespace streak::engine::gpu {
namespace {

template <size_t Width, size_t Bytes = item_alignment(Width)>
using Word =
    std::conditional_t<Bytes == 8, uint64_t,
                       std::conditional_t<Bytes == 4, uint32_t, std::conditional_t<Bytes == 2, uint16_t, uint8_t>>>;

template <size_t Width>
struct Words {
  Word<Width> words[Width / sizeof(Word<Width>)];
};

template <size_t Width>
using Item = std::conditional_t<Width == sizeof(Word<Width>), Word<Width>, Words<Width>>;

using Pack = uint4;
static_assert(sizeof(Pack) == pull_alignment);

// One block: with more loads in flight, they only queue for the bus, and delay the other streams' work.
constexpr unsigned pull_threads = 1024;
constexpr unsigned packs_in_flight = 4;  // For each thread.

__device__ unsigned long long nanoseconds() {
  unsigned long long now = 0;  // NOLINT(misc-const-correctness): the assembly writes it.
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
  return now;
}

__device__ void pull_bytes(std::byte* to, const std::byte* from, size_t size) {
  for (size_t at = threadIdx.x; at < size; at += pull_threads) to[at] = from[at];
}

__device__ void store(std::byte* to, Pack pack) {
  if (reinterpret_cast<uintptr_t>(to) % sizeof(Pack) == 0) {
    *reinterpret_cast<Pack*>(to) = pack;
  } else {
    memcpy(to, &pack, sizeof(Pack));
  }
}

__device__ void pull_packs(std::byte* to, const Pack* from, size_t count) {
  for (size_t first = threadIdx.x; first < count; first += size_t{packs_in_flight} * pull_threads) {
    Pack packs[packs_in_flight]{};
    for (size_t i = 0, at = first; i < packs_in_flight; ++i, at += pull_threads) {
      if (at < count) packs[i] = from[at];
    }
    for (size_t i = 0, at = first; i < packs_in_flight; ++i, at += pull_threads) {
      if (at < count) store(to + at * sizeof(Pack), packs[i]);
    }
  }
}

__device__ void count_time_since(unsigned long long begin, BusMeter meter) {
  const auto end = nanoseconds();
  const auto uncounted = max(begin, atomicMax(meter.counted_until, end));
  if (end > uncounted) *meter.busy += end - uncounted;
}

// The loads are the side that crosses the bus, so it is they that are aligned.
__global__ void __launch_bounds__(pull_threads)
    pull_kernel(std::byte* to, const std::byte* from, size_t size, BusMeter meter) {
  const auto begin = nanoseconds();
  const size_t head = min(size, -reinterpret_cast<uintptr_t>(from) % sizeof(Pack));
  const size_t packs = (size - head) / sizeof(Pack);
  const size_t tail_at = head + packs * sizeof(Pack);
  pull_bytes(to, from, head);
  pull_packs(to + head, reinterpret_cast<const Pack*>(from + head), packs);
  pull_bytes(to + tail_at, from + tail_at, size - tail_at);
  __syncthreads();
  if (threadIdx.x == 0) count_time_since(begin, meter);
}

// So few that a block fits in beside the kernels that find runs.
constexpr unsigned parcel_threads = 64;

// A block for each parcel. Here it is the stores that cross the bus.
__global__ void __launch_bounds__(parcel_threads) parcel_kernel(const Parcel* parcels) {
  const Parcel parcel = parcels[blockIdx.x];
  for (size_t at = threadIdx.x * sizeof(Pack); at < parcel.size; at += parcel_threads * sizeof(Pack)) {
    std::byte bytes[sizeof(Pack)]{};
#pragma unroll
    for (size_t i = 0; i < sizeof(Pack); ++i) {
      if (at + i < parcel.size) bytes[i] = parcel.from[at + i];
    }
    Pack pack;
    memcpy(&pack, bytes, sizeof(Pack));
    *reinterpret_cast<Pack*>(parcel.to + at) = pack;
  }
}

// Not <<<>>>: cudaGetLastError would also report an earlier failure that the caller has dealt with.
template <class... Arguments>
cudaError_t launch(void (*kernel)(Arguments...), size_t blocks, unsigned threads, cudaStream_t stream,
                   Arguments... arguments) {
  cudaLaunchConfig_t config{};
  config.gridDim = static_cast<unsigned>(blocks);
  config.blockDim = threads;
  config.stream = stream;
  return cudaLaunchKernelEx(&config, kernel, arguments...);
}

}  // namespace

cudaError_t find_runs(void* temp, size_t& temp_bytes, const DeviceFrame& frame, cudaStream_t stream) {
  return by_width(frame.width, [&](auto width) {
    using T = Item<decltype(width)::value>;
    return device::encode(temp, temp_bytes, static_cast<const T*>(frame.items), frame.item_count,
                          static_cast<T*>(frame.values), frame.lengths, frame.run_count, frame.result, stream);
  });
}

cudaError_t expand_runs(void* temp, size_t& temp_bytes, const DeviceFrame& frame, cudaStream_t stream) {
  return by_width(frame.width, [&](auto width) {
    using T = Item<decltype(width)::value>;
    return device::decode(temp, temp_bytes, static_cast<const T*>(frame.values),
                          static_cast<const uint32_t*>(frame.lengths), frame.run_count, static_cast<T*>(frame.items),
                          frame.item_count, frame.result, stream);
  });
}

cudaError_t pull(std::byte* to, const std::byte* from, size_t size, BusMeter meter, cudaStream_t stream) {
  return launch(pull_kernel, 1, pull_threads, stream, to, from, size, meter);
}

cudaError_t send_parcels(const Parcel* parcels, size_t count, cudaStream_t stream) {
  return launch(parcel_kernel, count, parcel_threads, stream, parcels);
}

cudaError_t load_kernels() {
  cudaFuncAttributes attributes{};
  return cudaFuncGetAttributes(&attributes, pull_kernel);
}

}  // namespace streak::engine::gpu
