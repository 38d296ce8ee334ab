#include "array/gpu/device_work.hpp"

#include "array/gpu/run_table.hpp"
#include "array/runs_on_device.hpp"
#include "cuda/gpu/pool.hpp"

namespace streak::array {

struct DeviceWork::State {
  int device;
  Options options;
  cudart::DeviceScope scope{device};
  cudart::Stream stream = cudart::make_stream();
};

DeviceWork::DeviceWork(const CudaArray& array)
    : state_{new State{RunsOnDevice::table_of(array).device(), RunsOnDevice::options_of(array)}} {
  cudart::release_for_ended_graphs();
  // CUB would report an earlier failure, which its caller has dealt with.
  std::ignore = cudaGetLastError();
}

DeviceWork::~DeviceWork() = default;

cudaStream_t DeviceWork::stream() const { return state_->stream.get(); }

void DeviceWork::check_launch(cudaError_t status) { cudart::check_loaded(status); }

OwnedSpan<std::byte> DeviceWork::allocate_bytes(size_t count, size_t size) const {
  check_list_size(size == 1 ? 0 : count, size, state_->options.max_output);
  auto memory = std::make_shared<const cudart::PooledMemory>(count * size, stream());
  return {{memory->get<std::byte>(), count * size}, memory};
}

OwnedSpan<std::byte> DeviceWork::allocate_pinned(size_t size) {
  auto memory = std::make_shared<const cudart::PooledPinnedMemory>(size);
  return {{memory->get<std::byte>(), size}, memory};
}

void DeviceWork::clear(std::span<std::byte> memory) const {
  cudart::check(cudaMemsetAsync(memory.data(), 0, memory.size(), stream()), "clear GPU memory");
}

void DeviceWork::copy(void* to, const void* from, size_t size) const { cudart::copy_async(to, from, size, stream()); }

void DeviceWork::wait() const {
  cudart::wait_for(stream());
  if (state_->options.poll != nullptr) state_->options.poll();
}

const DeviceRunView& DeviceWork::view_of(const CudaArray& array) const {
  const DeviceRunTable& table = RunsOnDevice::table_of(array);
  if (table.device() != state_->device)
    fail(ErrorCode::invalid_argument, "the arrays lie on two GPUs, {} and {}", state_->device, table.device());
  return table.view();
}

CudaArray DeviceWork::make_array(ArraySpec spec, size_t runs, const DeviceRunTable::WriteRuns& write) const {
  DeviceRunTable table{spec.dtype.size(), spec.item_count(), runs, write, stream()};
  return RunsOnDevice::make(std::move(spec), state_->options, std::move(table));
}

}  // namespace streak::array
