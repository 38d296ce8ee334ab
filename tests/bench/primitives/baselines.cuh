// The known ways to decode. Each returns a function that queues one whole decode, its scan of the counts included.
#pragma once

#include <cub/block/block_run_length_decode.cuh>
#include <cub/block/block_store.cuh>
#include <cub/device/device_copy.cuh>
#include <cub/device/device_scan.cuh>
#include <thrust/iterator/constant_iterator.h>
#include <thrust/iterator/transform_iterator.h>
#include <thrust/iterator/transform_output_iterator.h>

#include <cstdint>
#include <utility>

#include "device_tools.cuh"
#include "workload.cuh"

namespace streak::bench {

// One decode. The baselines are told its size, and use 32-bit offsets: streak has neither advantage.
template <class T>
struct DecodeJob {
  const T* values;
  const uint32_t* counts;
  uint32_t* offsets;  // Room for one a run.
  uint32_t runs;
  T* out;
  uint32_t items;
};

template <class T, class Rest>
auto after_scan(DecodeJob<T> job, Rest rest) {
  auto scan = with_scratch([job](void* temp, size_t& bytes) {
    return cub::DeviceScan::ExclusiveSum(temp, bytes, job.counts, job.offsets, job.runs);
  });
  return [scan = std::move(scan), rest = std::move(rest)] {
    scan();
    rest();
  };
}

template <class T>
struct ScatterHead {
  DecodeJob<T> job;
  uint32_t* heads;
  __device__ void operator()(int64_t run) const {
    if (job.counts[run] != 0) heads[job.offsets[run]] = run;
  }
};

template <class T>
struct ValueOfRun {
  const T* values;
  __host__ __device__ T operator()(uint32_t run) const { return values[run]; }
};

struct Max {
  __device__ uint32_t operator()(uint32_t a, uint32_t b) const { return max(a, b); }
};

// Thrust's `expand` example, with its gather fused into the scan.
template <class T>
auto scatter_and_max_scan(DecodeJob<T> job) {
  DeviceArray<uint32_t> heads{job.items};
  auto max_scan = with_scratch([job, in = heads.data()](void* temp, size_t& bytes) {
    const auto out = thrust::make_transform_output_iterator(job.out, ValueOfRun<T>{job.values});
    return cub::DeviceScan::InclusiveScan(temp, bytes, in, out, Max{}, job.items);
  });
  return after_scan(job, [job, heads = std::move(heads), max_scan = std::move(max_scan)] {
    check(cudaMemsetAsync(heads.data(), 0, heads.bytes()));
    for_each(job.runs, ScatterHead<T>{job, heads.data()});
    max_scan();
  });
}

template <class T>
struct WriteRun {
  DecodeJob<T> job;
  __device__ void operator()(int64_t run) const {
    const T value = job.values[run];
    T* const out = job.out + job.offsets[run];
    for (uint32_t rank = 0, count = job.counts[run]; rank < count; ++rank) out[rank] = value;
  }
};

template <class T>
auto thread_per_run(DecodeJob<T> job) {
  return after_scan(job, [job] { for_each(job.runs, WriteRun<T>{job}); });
}

template <class T>
struct SearchRun {
  DecodeJob<T> job;
  __device__ void operator()(int64_t position) const {
    job.out[position] = job.values[find_run<uint32_t>(job.offsets, job.runs, position)];
  }
};

template <class T>
auto binary_search(DecodeJob<T> job) {
  return after_scan(job, [job] { for_each(job.items, SearchRun<T>{job}); });
}

struct BlockShape {
  static constexpr int threads = 128;
  static constexpr int runs_per_thread = 4;
  static constexpr int items_per_thread = 8;
  static constexpr int runs = threads * runs_per_thread;
  static constexpr int window = threads * items_per_thread;
};

template <class T>
__global__ void __launch_bounds__(BlockShape::threads) block_decode_kernel(DecodeJob<T> job) {
  using Shape = BlockShape;
  using Decode = cub::BlockRunLengthDecode<T, Shape::threads, Shape::runs_per_thread, Shape::items_per_thread>;
  using Store = cub::BlockStore<T, Shape::threads, Shape::items_per_thread, cub::BLOCK_STORE_WARP_TRANSPOSE>;
  __shared__ typename Decode::TempStorage decode_storage;
  __shared__ typename Store::TempStorage store_storage;

  const uint32_t first_run = blockIdx.x * Shape::runs;
  T values[Shape::runs_per_thread];
  uint32_t counts[Shape::runs_per_thread];
  for (int k = 0; k < Shape::runs_per_thread; ++k) {
    const uint32_t run = first_run + threadIdx.x * Shape::runs_per_thread + k;
    values[k] = run < job.runs ? job.values[run] : T{};
    counts[k] = run < job.runs ? job.counts[run] : 0;
  }
  uint32_t size = 0;
  Decode decode{decode_storage, values, counts, size};
  T* const out = job.out + job.offsets[first_run];
  for (uint32_t window = 0; window < size; window += Shape::window) {
    T items[Shape::items_per_thread];
    decode.RunLengthDecode(items, window);
    Store{store_storage}.Store(out + window, items, static_cast<int>(size - window));
    __syncthreads();
  }
}

template <class T>
auto block_decode(DecodeJob<T> job) {
  return after_scan(job, [job] {
    block_decode_kernel<<<(job.runs + BlockShape::runs - 1) / BlockShape::runs, BlockShape::threads>>>(job);
    check(cudaGetLastError());
  });
}

template <class T>
struct Repeated {
  __host__ __device__ thrust::constant_iterator<T> operator()(T value) const {
    return thrust::constant_iterator<T>{value};
  }
};

template <class T>
struct OutputAt {
  T* out;
  __host__ __device__ T* operator()(uint32_t offset) const { return out + offset; }
};

template <class T>
auto batched_copy(DecodeJob<T> job) {
  return after_scan(job, with_scratch([job](void* temp, size_t& bytes) {
                      const auto sources = thrust::make_transform_iterator(job.values, Repeated<T>{});
                      const auto targets = thrust::make_transform_iterator(job.offsets, OutputAt<T>{job.out});
                      return cub::DeviceCopy::Batched(temp, bytes, sources, targets, job.counts, job.runs);
                    }));
}

}  // namespace streak::bench
