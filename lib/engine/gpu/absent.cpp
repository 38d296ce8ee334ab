// Stands in for the gpu engine in a build without CUDA.
#include <streak/error.hpp>

#include "engine/engine.hpp"
#include "engine/resident.hpp"

namespace streak::engine {
namespace {

[[noreturn]] void absent() { throw Error{"cannot use the GPU: this streak was built without CUDA"}; }

}  // namespace

const bool gpu_engine_built = false;

Engine make_gpu_engine(size_t /*threads*/, int /*gpu*/) { absent(); }
std::unique_ptr<ResidentEngines> make_resident_engines() { absent(); }
std::shared_ptr<std::byte> make_resident_copy(ByteView /*bytes*/, int /*gpu*/) { absent(); }
void copy_to_host(ResidentInput /*from*/, std::span<std::byte> /*to*/) { absent(); }

}  // namespace streak::engine
