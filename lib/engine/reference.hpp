// The definition of right: code that is obvious rather than fast, and shares no logic with the other engines.
#pragma once

#include "engine/host_engine.hpp"

namespace streak::engine {

extern const HostKernels reference_kernels;

}  // namespace streak::engine
