#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <thrust/iterator/discard_iterator.h>

#include <streak/masks.cuh>

#include "masks/coco_string.hpp"
#include "masks/gpu/kernels.hpp"

namespace streak {
namespace {

using device::detail::block_exclusive_sum;
using device::detail::mask_threads;
using device::detail::mask_warps;
using Cursor = unsigned long long;  // As atomicAdd takes it.

auto runs_of(DeviceMasks masks) {
  return device::MaskRuns{{masks.count, masks.height, masks.width}, masks.counts, masks.capacity, masks.offsets};
}

template <class Pixel>
__global__ void __launch_bounds__(mask_threads)
    value_range_kernel(const Pixel* pixels, size_t count, ValueRange* range) {
  using Real = std::conditional_t<std::is_same_v<Pixel, double>, double, float>;
  ValueRange own;
  Real last = 0;
  for (size_t index = size_t{blockIdx.x} * mask_threads + threadIdx.x; index < count;
       index += size_t{gridDim.x} * mask_threads) {
    const auto value = static_cast<Real>(pixels[index]);
    if (value == 0 || value == last || isnan(value)) continue;
    last = value;
    const auto bits = static_cast<unsigned long long>(__double_as_longlong(value));
    own = {max(own.highest, bits), max(own.inverted_lowest, ~bits)};
  }
  // Most threads have nothing to add, and a read is much cheaper than an atomic.
  const volatile ValueRange* seen = range;
  if (own.highest > seen->highest) atomicMax(&range->highest, own.highest);
  if (own.inverted_lowest > seen->inverted_lowest) atomicMax(&range->inverted_lowest, own.inverted_lowest);
}

struct CrowdFlags {
  __device__ bool operator[](int64_t mask) const { return flags != nullptr && flags[mask]; }

  const bool* flags;
};

__device__ uint32_t letters_in(const uint32_t* counts, uint64_t index) {
  uint32_t letters = 0;
  coco_string::write_count(counts, index, [&](char /*letter*/) { ++letters; });
  return letters;
}

// Measures the string, and takes room for it. Holds barriers.
__device__ StringPlace reserve_string(const uint32_t* counts, uint64_t count, Cursor* cursor) {
  __shared__ uint64_t totals[mask_warps];
  __shared__ uint64_t start;
  uint64_t own = 0;
  for (uint64_t index = threadIdx.x; index < count; index += mask_threads) own += letters_in(counts, index);
  const uint64_t size = block_exclusive_sum(totals, own).total;
  if (threadIdx.x == 0) start = atomicAdd(cursor, Cursor{size});
  __syncthreads();
  return {start, size};
}

// A block for each mask. Letters pass through shared memory, so that they cross the bus together.
__global__ void __launch_bounds__(mask_threads) strings_kernel(DeviceMasks masks, CocoStrings strings, Cursor* cursor) {
  constexpr int most_letters = 7;  // For 33 bits.
  __shared__ char staged[mask_threads * most_letters];
  __shared__ uint32_t totals[mask_warps];
  const int64_t first = masks.offsets[blockIdx.x];
  const int64_t end = masks.offsets[blockIdx.x + 1];
  const uint32_t* counts = masks.counts + first;
  const auto count = static_cast<uint64_t>(end <= masks.capacity ? end - first : 0);

  const StringPlace place = reserve_string(counts, count, cursor);
  if (threadIdx.x == 0) strings.places[blockIdx.x] = place;
  if (place.start + place.size > strings.capacity) return;
  char* out = strings.letters + place.start;
  for (uint64_t tile = 0; tile < count; tile += mask_threads) {
    const uint64_t index = tile + threadIdx.x;
    const auto [before, total] = block_exclusive_sum(totals, index < count ? letters_in(counts, index) : 0);
    char* next = staged + before;
    if (index < count) coco_string::write_count(counts, index, [&](char letter) { *next++ = letter; });
    __syncthreads();
    for (uint32_t letter = threadIdx.x; letter < total; letter += mask_threads) out[letter] = staged[letter];
    out += total;  // The next scan's barrier comes before `staged` is written again.
  }
}

}  // namespace

cudaError_t launch_encode_masks(void* temp, size_t& temp_bytes, const void* pixels, PixelTest test, DeviceMasks masks,
                                cudaStream_t stream) {
  const auto encode = [&](const auto* typed, auto is_set) {
    return device::encode_masks(temp, temp_bytes, typed, is_set, runs_of(masks), stream);
  };
  const device::Above is_set{test.threshold.value_or(0)};
  const auto* bytes = static_cast<const uint8_t*>(pixels);
  switch (test.type) {
    case PixelType::byte:
      return test.threshold ? encode(bytes, is_set) : encode(bytes, device::NonZero{});
    case PixelType::float16:
      return encode(static_cast<const __half*>(pixels), is_set);
    case PixelType::bfloat16:
      return encode(static_cast<const __nv_bfloat16*>(pixels), is_set);
    case PixelType::float32:
      return encode(static_cast<const float*>(pixels), is_set);
    default:
      return cudaErrorInvalidValue;
  }
}

cudaError_t launch_find_value_range(const void* pixels, PixelType type, size_t count, ValueRange* range,
                                    cudaStream_t stream) {
  constexpr size_t pixels_per_block = size_t{64} * mask_threads;
  if (const cudaError_t status = cudaMemsetAsync(range, 0, sizeof *range, stream); status != cudaSuccess) return status;
  const auto find = [&]<class Pixel>(Pixel /*type*/) {
    return device::detail::launch_blocks(value_range_kernel<Pixel>, static_cast<int64_t>(count / pixels_per_block + 1),
                                         stream, static_cast<const Pixel*>(pixels), count, range);
  };
  switch (type) {
    case PixelType::float16:
      return find(__half{});
    case PixelType::bfloat16:
      return find(__nv_bfloat16{});
    case PixelType::float32:
      return find(float{});
    case PixelType::float64:
      return find(double{});
    default:
      return cudaErrorInvalidValue;
  }
}

cudaError_t launch_decode_masks(void* temp, size_t& temp_bytes, DeviceMasks masks, bool* pixels, cudaStream_t stream) {
  return device::decode_masks(temp, temp_bytes, runs_of(masks), pixels, thrust::discard_iterator<>{}, stream);
}

cudaError_t launch_measure_masks(void* temp, size_t& temp_bytes, DeviceMasks masks, int64_t* areas, double* boxes,
                                 cudaStream_t stream) {
  return device::measure_masks(temp, temp_bytes, runs_of(masks), areas, boxes, stream);
}

cudaError_t launch_mask_iou(void* temp, size_t& temp_bytes, DeviceMasks a, DeviceMasks b, const bool* is_crowd,
                            double* iou, cudaStream_t stream) {
  return device::mask_iou(temp, temp_bytes, runs_of(a), runs_of(b), CrowdFlags{is_crowd}, iou, stream);
}

cudaError_t launch_write_strings(void* temp, size_t& temp_bytes, DeviceMasks masks, CocoStrings strings,
                                 cudaStream_t stream) {
  if (temp == nullptr) {
    temp_bytes = sizeof(Cursor);
    return cudaSuccess;
  }
  if (const cudaError_t status = cudaMemsetAsync(temp, 0, sizeof(Cursor), stream); status != cudaSuccess) return status;
  return device::detail::launch_blocks(strings_kernel, masks.count, stream, masks, strings, static_cast<Cursor*>(temp));
}

}  // namespace streak
