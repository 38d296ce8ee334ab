// An array's runs in a GPU's memory. Operations take tables and make new ones.
//
// Each function works on the current device, in the order of `stream`. A table that it returns is ready for any stream.
#pragma once

#include <functional>

#include "array/gpu/table_kernels.hpp"
#include "array/stored_array.hpp"
#include "cuda/gpu/pool.hpp"
#include "runs/gpu/kernels.hpp"

namespace streak::array {

// It never changes once it is made.
class DeviceRunTable {
 public:
  // Queues the work that writes `values` and `ends`.
  using WriteRuns = std::function<void(const DeviceRunView& table)>;

  // Allocates, calls `write`, adds the seek table, and waits.
  DeviceRunTable(size_t width, uint64_t items, uint64_t runs, const WriteRuns& write, cudaStream_t stream);
  DeviceRunTable(DeviceRunTable&&) = default;
  // Waits for the kernels that use it.
  ~DeviceRunTable();

  int device() const { return device_; }
  const DeviceRunView& view() const { return view_; }

 private:
  int device_ = cudart::current_device();
  cudart::ResultMemory memory_;
  DeviceRunView view_;
};

// Of the items as they are stored. It checks all of the input.
DeviceRunTable unpack_table(const StoredArray& array, cudaStream_t stream);
DeviceRunTable find_table(DeviceSpan items, cudaStream_t stream);
// From and to an operation's runs on the host.
DeviceRunTable upload_table(RunSpan runs, const ArraySpec& spec, cudaStream_t stream);
OwnedSpan<Run> download_table(const DeviceRunTable& table, Dtype dtype, cudaStream_t stream);

// Writes a new value for each old one. It runs on the host, so that it can use the host's arithmetic.
using ConvertValues = std::function<void(ByteView old_values, std::span<std::byte> new_values)>;
DeviceRunTable with_values(const DeviceRunTable& table, size_t new_width, const ConvertValues& convert,
                           cudaStream_t stream);

// The bytes that the host's encoder makes of a .npy file of these items.
std::vector<std::byte> pack_table(const DeviceRunTable& table, const ArraySpec& spec, CudaContext& context,
                                  const Options& options, cudaStream_t stream);

}  // namespace streak::array
