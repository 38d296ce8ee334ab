#include <type_traits>

#include <streak/device.cuh>

#include "engine/gpu/kernels.hpp"
#include "frame/by_width.hpp"

namespace streak::engine::gpu {
namespace {

// The widest word that an item is made of.
template <size_t Width>
using Word = std::conditional_t<
    Width % 8 == 0, uint64_t,
    std::conditional_t<Width % 4 == 0, uint32_t, std::conditional_t<Width % 2 == 0, uint16_t, uint8_t>>>;

template <size_t Width>
struct Words {
  Word<Width> words[Width / sizeof(Word<Width>)];
};

template <size_t Width>
using Item = std::conditional_t<Width == sizeof(Word<Width>), Word<Width>, Words<Width>>;

__global__ void probe_kernel() {}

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

cudaError_t load_kernels() {
  cudaFuncAttributes attributes{};
  return cudaFuncGetAttributes(&attributes, probe_kernel);
}

}  // namespace streak::engine::gpu
