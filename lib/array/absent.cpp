// Stands in for `CudaArray` in a build without CUDA. None can be made, so only the constructors are ever called.
#include <streak/cuda.hpp>

#include "cuda/device.hpp"

namespace streak {

// NOLINTBEGIN(readability-convert-member-functions-to-static,readability-named-parameter)
CudaArray::CudaArray(const Array&) { cudart::absent(); }
CudaArray::CudaArray(const DeviceItems&, const Options&, CUstream_st*) { cudart::absent(); }
Dtype CudaArray::dtype() const { cudart::absent(); }
const std::vector<uint64_t>& CudaArray::shape() const { cudart::absent(); }
Order CudaArray::order() const { cudart::absent(); }
const Array& CudaArray::array(CudaContext*) const { cudart::absent(); }
CudaArray CudaArray::little_endian() const { cudart::absent(); }
void CudaArray::read(const std::vector<Slice>&, void*, size_t, Order, CUstream_st*) const { cudart::absent(); }
void CudaArray::crops(std::span<const int64_t>, const std::vector<uint64_t>&, void*, size_t, Scalar,
                      CUstream_st*) const {
  cudart::absent();
}
// NOLINTEND(readability-convert-member-functions-to-static,readability-named-parameter)

}  // namespace streak
