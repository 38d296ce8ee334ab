// Arrays on a GPU, to and from DLPack.
#pragma once

#include <memory>
#include <optional>

#include "../call.hpp"
#include "cuda/gpu/pool.hpp"

namespace streak::python {

// As frameworks give it. DLPack's 1 and 2 are CUDA's own handles of the two default streams.
inline cudaStream_t to_stream(uintptr_t handle) {
  return reinterpret_cast<cudaStream_t>(handle);  // NOLINT(performance-no-int-to-ptr)
}

// Keeps an array's memory alive, and describes its layout.
struct View {
  int gpu() const { return array.device_id(); }
  // Only those that Python has found to be outputs may be written.
  template <class Item = void>
  Item* data() const {
    return static_cast<Item*>(const_cast<void*>(array.data()));
  }
  std::vector<uint64_t> shape() const;
  // As NumPy or torch names it.
  std::string dtype() const;
  // Nothing if NumPy has none such.
  std::optional<Dtype> numpy_dtype() const;
  bool is_on_gpu() const;
  bool is_aligned() const;
  // Over the axes from `first_axis` on.
  bool is_contiguous(Order order, size_t first_axis = 0) const;
  // Of a contiguous one.
  Order order() const { return to_order(!is_contiguous(Order::c)); }

  nb::ndarray<nb::ro> array;
  bool is_writable = true;
};

// Does the work without the GIL, and with the GPU current.
template <class Work>
decltype(auto) on_gpu(int gpu, const Work& work) {
  const ReleasedGil released;
  const cudart::DeviceScope scope{gpu};
  return work();
}

}  // namespace streak::python
