#include "engine/gpu/start.hpp"

#include <fmt/core.h>

#include <streak/error.hpp>

#include "engine/gpu/kernels.hpp"
#include "engine/gpu/resources.hpp"

namespace streak::engine::gpu {
namespace {

[[noreturn]] void unusable(std::string_view reason) { throw Error{fmt::format("cannot use the GPU: {}", reason)}; }

std::string version_text(int version) { return fmt::format("{}.{}", version / 1000, version % 1000 / 10); }

}  // namespace

int count_devices() {
  int driver = 0;
  check(cudaDriverGetVersion(&driver), "use the GPU");
  if (driver == 0) unusable("no NVIDIA driver is installed");
  int devices = 0;
  const cudaError_t status = cudaGetDeviceCount(&devices);
  if (status == cudaErrorNoDevice) unusable("the driver finds no device");
  if (status == cudaErrorInsufficientDriver) {
    unusable(fmt::format("the driver is for CUDA {}, and this streak needs {}", version_text(driver),
                         version_text(CUDART_VERSION)));
  }
  check(status, "use the GPU");
  return devices;
}

std::string start_device(int device) {
  if (const int devices = count_devices(); device >= devices) {
    unusable(fmt::format("there is no device {}; the last is {}", device, devices - 1));
  }
  check(cudaSetDevice(device), "use the GPU");
  cudaDeviceProp card{};
  check(cudaGetDeviceProperties(&card, device), "use the GPU");
  const cudaError_t status = load_kernels();
  if (status == cudaErrorNoKernelImageForDevice) {
    unusable(
        fmt::format("this streak was built without kernels for the {} (sm_{}{})", card.name, card.major, card.minor));
  }
  check(status, "use the GPU");
  return card.name;
}

}  // namespace streak::engine::gpu
