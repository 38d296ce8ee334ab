// Compiles the operations for the host.
#include "array/host_executor.hpp"
#include "array/ops/definitions.hpp"

namespace streak {

STREAK_FOR_EACH_OPERATION(Array, STREAK_INSTANTIATE)

}  // namespace streak
