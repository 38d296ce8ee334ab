// Stands in for the gpu engine in a build without CUDA.
#include "engine/device_memory.hpp"
#include "engine/device_runs.hpp"
#include "engine/engine.hpp"
#include "support/error.hpp"

namespace streak::engine {
namespace {

[[noreturn]] void absent() { fail(ErrorCode::gpu, "cannot use the GPU: this streak was built without CUDA"); }

}  // namespace

std::unique_ptr<Engine> make_gpu_engine(int /*device*/, Memory /*usual_memory*/) { absent(); }
int current_device() { absent(); }
void wait_for(CUstream_st* /*stream*/) { absent(); }
bool is_capturing(CUstream_st* /*stream*/) { absent(); }
// NOLINTNEXTLINE(performance-unnecessary-value-param): as it is declared.
void keep_for_graph(std::shared_ptr<const void> /*resource*/, CUstream_st* /*stream*/) { absent(); }
void release_for_ended_graphs() { absent(); }
void download(ByteView /*from*/, std::span<std::byte> /*to*/, CUstream_st* /*stream*/) { absent(); }
Allocation find_allocation(uintptr_t /*address*/) { absent(); }
std::unique_ptr<PlannedDecode> plan_decode(int /*device*/, std::span<const ResidentFrame> /*frames*/) { absent(); }
std::unique_ptr<DeviceRuns> upload_runs(int /*device*/, const ArrayRuns& /*runs*/) { absent(); }

}  // namespace streak::engine
