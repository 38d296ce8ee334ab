#pragma once

#include <vector>

#include "engine/host_engine.hpp"

namespace streak::engine {

// The cpu engine's kernels for each instruction set that this processor has, the best first.
std::vector<HostKernels> usable_simd_kernels();

}  // namespace streak::engine
