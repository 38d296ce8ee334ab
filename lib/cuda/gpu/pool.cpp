#include "cuda/gpu/pool.hpp"

#include <array>
#include <exception>
#include <map>
#include <mutex>

namespace streak::cudart {
namespace {

// Each pool's release threshold, which is also its key. With 0, each call would wait for the driver to map
// memory.
constexpr uint64_t kept_for_scratch = 512 * MiB;
constexpr uint64_t kept_for_results = 128 * MiB;

// Our own, since the default pool's threshold is the application's to set.
cudaMemPool_t make_pool(int device, uint64_t kept_bytes) {
  cudaMemPoolProps properties{};
  properties.allocType = cudaMemAllocationTypePinned;
  properties.location.type = cudaMemLocationTypeDevice;
  properties.location.id = device;
  cudaMemPool_t pool = nullptr;
  check(cudaMemPoolCreate(&pool, &properties), "create a pool of GPU memory");
  check(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &kept_bytes), "create a pool of GPU memory");
  return pool;
}

// Null if the device, which is current, has none. They last as long as the process, since arrays may.
cudaMemPool_t pool_of(int device, uint64_t kept_bytes) {
  static std::mutex mutex;
  static auto& pools = *new std::map<std::pair<int, uint64_t>, cudaMemPool_t>;
  const std::scoped_lock lock{mutex};
  const std::pair key{device, kept_bytes};
  if (!pools.contains(key)) pools.emplace(key, has_memory_pools() ? make_pool(device, kept_bytes) : nullptr);
  return pools.at(key);
}

// Returns whether it is from a pool.
bool allocate(void*& memory, size_t size, uint64_t kept_bytes, cudaStream_t stream) {
  refuse_capture(stream);  // In a forked child, this throws before the mutex can be found taken.
  cudaMemPool_t pool = pool_of(current_device(), kept_bytes);
  size = std::max<size_t>(size, 1);
  check(pool != nullptr ? cudaMallocFromPoolAsync(&memory, size, pool, stream) : cudaMalloc(&memory, size),
        "allocate GPU memory");
  return pool != nullptr;
}

// One for each power of two, up to 64 MiB.
struct IdleBlocks {
  static constexpr size_t sizes = 27;

  static IdleBlocks& shared() {
    static auto& idle = *new IdleBlocks;
    return idle;
  }

  // Blocks that are too large stay as they are.
  void exchange(PooledPinnedMemory::Block& block, size_t size) {
    const auto slot = static_cast<size_t>(std::countr_zero(size));
    const std::scoped_lock lock{mutex};
    if (slot < sizes && std::has_single_bit(size)) std::swap(block, blocks[slot]);
  }

  std::mutex mutex;
  std::array<PooledPinnedMemory::Block, sizes> blocks;
};

uint64_t allocation_id(const void* memory) { return find_allocation(reinterpret_cast<uintptr_t>(memory)).id; }

}  // namespace

PooledMemory::PooledMemory(size_t size, cudaStream_t stream)
    : stream_{stream}, is_pooled_{allocate(memory_, size, kept_for_scratch, stream)} {}

PooledMemory::~PooledMemory() { std::ignore = is_pooled_ ? cudaFreeAsync(memory_, stream_) : cudaFree(memory_); }

void WaitAndFree::operator()(std::byte* memory) const noexcept {
  // cudaFree waits by itself only for memory that is not from a pool.
  std::ignore = cudaDeviceSynchronize();
  std::ignore = cudaFree(memory);
}

ResultMemory allocate_result(size_t size, cudaStream_t stream) {
  void* memory = nullptr;
  allocate(memory, size, kept_for_results, stream);
  return ResultMemory{static_cast<std::byte*>(memory)};
}

PooledPinnedMemory::PooledPinnedMemory(size_t size) {
  if (std::bit_width(size) < IdleBlocks::sizes) size = std::bit_ceil(size);
  IdleBlocks::shared().exchange(block_, size);
  if (block_.memory && allocation_id(block_.memory.get()) == block_.allocation_id) return;
  std::ignore = block_.memory.release();  // If there is any, cudaDeviceReset has freed it.
  void* memory = nullptr;
  check(cudaHostAlloc(&memory, size, cudaHostAllocPortable | cudaHostAllocMapped), "pin host memory for the GPU");
  block_.memory.reset(memory);
  block_.size = size;
  block_.allocation_id = allocation_id(memory);
}

PooledPinnedMemory::~PooledPinnedMemory() {
  // After an error it is freed instead, which waits for the GPU.
  if (std::uncaught_exceptions() == 0) IdleBlocks::shared().exchange(block_, block_.size);
}

}  // namespace streak::cudart
