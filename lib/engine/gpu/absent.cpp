// Stands in for the gpu engine in a build without CUDA.
#include <streak/error.hpp>

#include "engine/engine.hpp"

namespace streak::engine {

const bool gpu_engine_built = false;

Engine make_gpu_engine(size_t /*threads*/, int /*gpu*/) {
  throw Error{"cannot use the GPU: this streak was built without CUDA"};
}

}  // namespace streak::engine
