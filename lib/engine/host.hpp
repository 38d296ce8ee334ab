// Engines whose work is two functions that run on the calling thread.
#pragma once

#include "engine/engine.hpp"
#include "runs/kernels.hpp"

namespace streak::engine {

std::unique_ptr<Engine> make_host_engine(std::string name, const HostKernels& kernels);

}  // namespace streak::engine
