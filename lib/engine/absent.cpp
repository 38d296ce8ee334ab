// Stands in for the gpu engine in a build without CUDA.
#include "engine/engine.hpp"
#include "engine/planned_decode.hpp"

namespace streak::engine {

std::unique_ptr<Engine> make_gpu_engine(int /*device*/, Memory /*usual_memory*/) { cudart::absent(); }

std::unique_ptr<PlannedDecode> plan_decode(int /*device*/, std::span<const DeviceFrame> /*frames*/) {
  cudart::absent();
}

}  // namespace streak::engine
