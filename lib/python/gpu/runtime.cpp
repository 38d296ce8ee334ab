#include "runtime.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <exception>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <tuple>

#include <streak/cuda.hpp>

namespace streak::python {
namespace {

// What a pool keeps from the frameworks. Without any, each call would wait for the driver to map memory.
constexpr uint64_t kept_bytes = uint64_t{512} << 20;

// Our own, since the default pool's threshold is the application's to set.
cudaMemPool_t make_pool(int gpu) {
  cudaMemPoolProps properties{};
  properties.allocType = cudaMemAllocationTypePinned;
  properties.location.type = cudaMemLocationTypeDevice;
  properties.location.id = gpu;
  cudaMemPool_t pool = nullptr;
  check(cudaMemPoolCreate(&pool, &properties), "create a pool of GPU memory");
  uint64_t threshold = kept_bytes;
  check(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &threshold), "create a pool of GPU memory");
  return pool;
}

struct Gpu {
  explicit Gpu(int number) : context{number} {}

  engine::gpu::PrimaryContext context;
  std::optional<cudaMemPool_t> pool;  // Made when it is first needed. Null if the GPU has none.
};

constinit std::mutex gpus_mutex;

// They last as long as the process, since arrays may. The caller holds the mutex.
Gpu& gpu_numbered(int number) {
  static auto& gpus = *new std::map<int, Gpu>;
  return gpus.try_emplace(number, number).first->second;
}

const engine::gpu::PrimaryContext& context_of(int gpu) {
  current_gpu();  // In a forked child, this throws before the mutex can be found taken.
  const std::scoped_lock lock{gpus_mutex};
  return gpu_numbered(gpu).context;
}

cudaMemPool_t pool_of(int gpu) {
  const std::scoped_lock lock{gpus_mutex};
  auto& pool = gpu_numbered(gpu).pool;
  if (!pool) pool = engine::gpu::has_memory_pools(gpu) ? make_pool(gpu) : nullptr;
  return *pool;
}

// One for each power of two, up to 64 MiB.
struct IdleBlocks {
  static constexpr std::size_t sizes = 27;

  static IdleBlocks& shared() {
    static auto& idle = *new IdleBlocks;
    return idle;
  }

  // Blocks that are too large stay as they are.
  void exchange(PinnedMemory::Block& block, std::size_t size) {
    const auto slot = static_cast<std::size_t>(std::countr_zero(size));
    const std::scoped_lock lock{mutex};
    if (slot < sizes && std::has_single_bit(size)) std::swap(block, blocks[slot]);
  }

  std::mutex mutex;
  std::array<PinnedMemory::Block, sizes> blocks;
};

}  // namespace

int current_gpu() {
  int gpu = 0;
  const cudaError_t status = cudaGetDevice(&gpu);
  if (status != cudaSuccess) const CudaContext throws_a_better_reason;
  check(status, "use the GPU");
  return gpu;
}

GpuScope::GpuScope(int gpu) : scope_{context_of(gpu)} { scope_.check(); }

DeviceMemory::DeviceMemory(std::size_t size, cudaStream_t stream) : stream_{stream} {
  engine::refuse_capture(stream);
  cudaMemPool_t pool = pool_of(current_gpu());
  is_pooled_ = pool != nullptr;
  size = std::max<std::size_t>(size, 1);
  check(is_pooled_ ? cudaMallocFromPoolAsync(&memory_, size, pool, stream) : cudaMalloc(&memory_, size),
        "allocate GPU memory");
}

DeviceMemory::~DeviceMemory() { std::ignore = is_pooled_ ? cudaFreeAsync(memory_, stream_) : cudaFree(memory_); }

PinnedMemory::PinnedMemory(std::size_t size) {
  if (std::bit_width(size) < IdleBlocks::sizes) size = std::bit_ceil(size);
  IdleBlocks::shared().exchange(block_, size);
  if (block_.memory) return;
  void* memory = nullptr;
  check(cudaHostAlloc(&memory, size, cudaHostAllocPortable | cudaHostAllocMapped), "pin host memory for the GPU");
  block_.memory.reset(memory);
  block_.size = size;
}

PinnedMemory::~PinnedMemory() {
  // After an error it is freed instead, which waits for the GPU.
  if (std::uncaught_exceptions() == 0) IdleBlocks::shared().exchange(block_, block_.size);
}

void copy(void* to, const void* from, std::size_t size, cudaStream_t stream) {
  engine::refuse_capture(stream);
  if (size > 0) check(cudaMemcpyAsync(to, from, size, cudaMemcpyDefault, stream), "copy GPU memory");
}

}  // namespace streak::python
