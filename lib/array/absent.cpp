// Stands in for `CudaArray` in a build without CUDA. None can be made, so only the constructors are ever called.
#include <streak/cuda.hpp>

#include "array/ops/signatures.hpp"
#include "array/runs_on_device.hpp"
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
Attributes CudaArray::attributes() const { cudart::absent(); }
std::optional<Affine> CudaArray::affine() const { cudart::absent(); }
std::vector<double> CudaArray::spacing() const { cudart::absent(); }
const std::vector<Scalar>& CudaArray::labels() const { cudart::absent(); }
const std::vector<uint64_t>& CudaArray::counts() const { cudart::absent(); }
const std::vector<double>& CudaArray::centroids() const { cudart::absent(); }
const std::vector<uint64_t>& CudaArray::bounding_boxes() const { cudart::absent(); }
std::vector<uint64_t> CudaArray::locate(Scalar, uint64_t) const { cudart::absent(); }
CudaArray CudaArray::remap(const std::vector<std::pair<Scalar, Scalar>>&) const { cudart::absent(); }
CudaArray CudaArray::mask(Scalar) const { cudart::absent(); }
const ArraySpec& array::RunsOnDevice::spec_of(const CudaArray&) { cudart::absent(); }

#define STAND_IN(...) \
  template <>         \
  __VA_ARGS__ {       \
    cudart::absent(); \
  }
STREAK_FOR_EACH_OPERATION(CudaArray, STAND_IN)
// NOLINTEND(readability-convert-member-functions-to-static,readability-named-parameter)

}  // namespace streak
