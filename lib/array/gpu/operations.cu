// Compiles the operations for a GPU.
#include "array/gpu/executor.cuh"
#include "array/ops/definitions.hpp"

namespace streak {

STREAK_FOR_EACH_OPERATION(CudaArray, STREAK_INSTANTIATE)

}  // namespace streak
