// Launches kernels whose blocks are `ThreadBlock`s.
#pragma once

#include "support/thread_block.cuh"

namespace streak {

// On one multiprocessor. Asking for more than it has threads for is an error.
#if __CUDA_ARCH__ == 800 || __CUDA_ARCH__ == 900 || __CUDA_ARCH__ == 1000
inline constexpr int most_resident_blocks = 2048 / ThreadBlock::size;
#elif __CUDA_ARCH__ > 800
inline constexpr int most_resident_blocks = 1536 / ThreadBlock::size;
#else
inline constexpr int most_resident_blocks = 1024 / ThreadBlock::size;
#endif

// For a kernel that may start before the one before it has ended. The next one's blocks can then start in their turn.
__device__ inline void wait_for_kernel_before() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;" ::: "memory");
  asm volatile("griddepcontrol.launch_dependents;");
#endif
}

// Launches kernels one after another, until one fails. Not with <<<>>>: cudaGetLastError would also report an earlier
// failure that the caller has dealt with.
class Launches {
 public:
  struct Grid {
    size_t columns = 1;
    size_t rows = 1;
    size_t shared_bytes = 0;  // Beside those that the kernel declares.
  };

  // To `overlap`, each must start with `wait_for_kernel_before`.
  explicit Launches(cudaStream_t stream, bool overlap = false) : stream_{stream}, overlap_{overlap} {}

  // It skips a kernel that has no blocks.
  template <class... Parameters>
  Launches& add(void (*kernel)(Parameters...), Grid grid, const std::type_identity_t<Parameters>&... arguments) {
    if (status_ != cudaSuccess || grid.columns == 0) return *this;
    cudaLaunchAttribute early_start{};
    early_start.id = cudaLaunchAttributeProgrammaticStreamSerialization;
    early_start.val.programmaticStreamSerializationAllowed = 1;
    cudaLaunchConfig_t config{};
    config.gridDim = {static_cast<unsigned>(grid.columns), static_cast<unsigned>(grid.rows)};
    config.blockDim = ThreadBlock::size;
    config.dynamicSmemBytes = grid.shared_bytes;
    config.stream = stream_;
    config.attrs = &early_start;
    config.numAttrs = std::exchange(has_launched_, true) && overlap_ ? 1 : 0;
    status_ = cudaLaunchKernelEx(&config, kernel, arguments...);
    return *this;
  }

  cudaError_t status() const { return status_; }

 private:
  cudaStream_t stream_;
  bool overlap_;
  bool has_launched_ = false;
  cudaError_t status_ = cudaSuccess;
};

// Loading it lazily, at the first launch, may synchronize the device.
template <class... Kernels>
cudaError_t load_kernels(Kernels*... kernels) {
  cudaFuncAttributes attributes{};
  cudaError_t status = cudaSuccess;
  ((status = status == cudaSuccess ? cudaFuncGetAttributes(&attributes, kernels) : status), ...);
  return status;
}

}  // namespace streak
