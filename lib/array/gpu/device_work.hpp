// The part of a GPU's executor that launches no kernel.
#pragma once

#include <cuda_runtime_api.h>

#include <functional>

#include <streak/cuda.hpp>

#include "array/gpu/table_kernels.hpp"
#include "array/ops/executor.hpp"
#include "spec/array_spec.hpp"

namespace streak::array {

// While it lasts, the array's device is current. Its work goes on a stream of its own, and its memory must end first.
class DeviceWork {
 public:
  explicit DeviceWork(const CudaArray& array);
  DeviceWork(const DeviceWork&) = delete;
  DeviceWork& operator=(const DeviceWork&) = delete;
  ~DeviceWork();

  cudaStream_t stream() const;
  static void check_launch(cudaError_t status);

  template <class T>
  OwnedSpan<T> allocate(size_t count) const {
    auto [bytes, memory] = allocate_bytes(count, sizeof(T));
    return {{reinterpret_cast<T*>(bytes.data()), count}, std::move(memory)};
  }
  // Host memory that kernels can write.
  static OwnedSpan<std::byte> allocate_pinned(size_t size);
  void clear(std::span<std::byte> memory) const;
  void copy(void* to, const void* from, size_t size) const;
  void wait() const;

  // Throws if it lies on another device.
  const DeviceRunView& view_of(const CudaArray& array) const;
  CudaArray make_array(ArraySpec spec, size_t runs, const std::function<void(const DeviceRunView&)>& write) const;

 private:
  struct State;

  OwnedSpan<std::byte> allocate_bytes(size_t count, size_t size) const;

  std::unique_ptr<State> state_;
};

}  // namespace streak::array
