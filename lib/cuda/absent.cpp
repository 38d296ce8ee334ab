// Stands in for the CUDA runtime in a build without it.
#include "cuda/device.hpp"

namespace streak::cudart {

int current_device() { absent(); }
void wait_for(CUstream_st* /*stream*/) { absent(); }
bool is_capturing(CUstream_st* /*stream*/) { absent(); }
// NOLINTNEXTLINE(performance-unnecessary-value-param): as it is declared.
void keep_for_graph(std::shared_ptr<const void> /*resource*/, CUstream_st* /*stream*/) { absent(); }
void release_for_ended_graphs() { absent(); }
void copy_async(void* /*to*/, const void* /*from*/, size_t /*size*/, CUstream_st* /*stream*/) { absent(); }
Allocation find_allocation(uintptr_t /*address*/) { absent(); }

}  // namespace streak::cudart
