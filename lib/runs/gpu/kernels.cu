#include <streak/device.cuh>

#include "runs/gpu/kernels.hpp"
#include "runs/items.hpp"
#include "support/thread_block.cuh"

namespace streak {
namespace {

// Calls visit(T{}) with a type of that many bytes.
template <class Visit>
cudaError_t with_item(size_t width, const Visit& visit) {
  switch (width) {
    case 1:
      return visit(uint8_t{});
    case 2:
      return visit(uint16_t{});
    case 4:
      return visit(uint32_t{});
    case 8:
      return visit(uint64_t{});
    case 16:
      return visit(uint4{});
    default:
      return cudaErrorInvalidValue;
  }
}

template <class Count>
cudaError_t decode_with(void* temp, size_t& temp_bytes, DeviceSpan values, const Count* counts, DeviceSpan out,
                        int64_t* total, cudaStream_t stream) {
  return with_item(values.width, [&](auto item) {
    using Item = decltype(item);
    return device::decode(temp, temp_bytes, static_cast<const Item*>(values.data), counts, values.count,
                          static_cast<Item*>(out.data), out.count, total, stream);
  });
}

template <class Unsigned>
__device__ int64_t load_integer(DeviceSpan in, int64_t index, bool is_signed) {
  const Unsigned bits = static_cast<const Unsigned*>(in.data)[index];
  return is_signed ? static_cast<std::make_signed_t<Unsigned>>(bits) : static_cast<int64_t>(bits);
}

__global__ void widen_kernel(DeviceSpan in, bool is_signed, int64_t* out) {
  const int64_t index = int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (index >= in.count) return;
  if (in.width == 1) out[index] = load_integer<uint8_t>(in, index, is_signed);
  if (in.width == 2) out[index] = load_integer<uint16_t>(in, index, is_signed);
  if (in.width == 4) out[index] = load_integer<uint32_t>(in, index, is_signed);
}

template <class Item>
__device__ bool differ(Item a, Item b) {
  if constexpr (std::is_integral_v<Item>) {
    return a != b;
  } else {
    return a.x != b.x || a.y != b.y || a.z != b.z || a.w != b.w;
  }
}

// One block looks at a short stretch in each of its equal parts of the items.
template <class Item>
__global__ void __launch_bounds__(ThreadBlock::size)
    estimate_runs_kernel(const Item* items, int64_t count, int64_t* runs) {
  constexpr uint32_t parts = 4096;
  constexpr uint32_t stretch = least_items_to_estimate / parts - 1;
  const int64_t part_items = count / parts;
  uint32_t heads = 0;
#pragma unroll
  for (uint32_t turn = 0; turn < parts / ThreadBlock::size; ++turn) {
    const uint32_t part = turn * ThreadBlock::size + ThreadBlock::rank();
    // At uneven places, or all might fall in one column of an image.
    const uint64_t skip = __umul64hi(scramble(part), static_cast<uint64_t>(part_items - stretch));
    const Item* first = items + part * part_items + skip;
#pragma unroll
    for (uint32_t at = 0; at < stretch; ++at) heads += differ(first[at], first[at + 1]) ? 1 : 0;
  }
  heads = ThreadBlock::sum(heads);
  if (ThreadBlock::rank() == 0) *runs = part_items * heads / stretch;
}

}  // namespace

cudaError_t launch_estimate_runs(DeviceSpan in, int64_t* runs, cudaStream_t stream) {
  return with_item(in.width, [&](auto item) {
    estimate_runs_kernel<<<1, ThreadBlock::size, 0, stream>>>(static_cast<const decltype(item)*>(in.data), in.count,
                                                              runs);
    return cudaGetLastError();
  });
}

cudaError_t launch_expand_runs(void* temp, size_t& temp_bytes, DeviceSpan values, DeviceSpan counts, DeviceSpan out,
                               int64_t* total, cudaStream_t stream) {
  if (counts.width == sizeof(int32_t)) {
    return decode_with(temp, temp_bytes, values, static_cast<const int32_t*>(counts.data), out, total, stream);
  }
  return decode_with(temp, temp_bytes, values, static_cast<const int64_t*>(counts.data), out, total, stream);
}

cudaError_t launch_find_runs(void* temp, size_t& temp_bytes, DeviceSpan in, DeviceSpan values, int64_t* counts,
                             int64_t* runs, cudaStream_t stream) {
  return with_item(in.width, [&](auto item) {
    using Item = decltype(item);
    return device::encode(temp, temp_bytes, static_cast<const Item*>(in.data), in.count,
                          static_cast<Item*>(values.data), counts, values.count, runs, stream);
  });
}

cudaError_t launch_widen(DeviceSpan in, bool is_signed, int64_t* out, cudaStream_t stream) {
  constexpr int threads = 256;
  widen_kernel<<<static_cast<unsigned>(in.count / threads + 1), threads, 0, stream>>>(in, is_signed, out);
  return cudaGetLastError();
}

}  // namespace streak
