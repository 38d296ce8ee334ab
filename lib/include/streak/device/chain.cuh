// The chain of tiles: a prefix sum across blocks in one pass, by decoupled look-back (Merrill and Garland, 2016).
#pragma once

#include <cub/warp/warp_reduce.cuh>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <type_traits>

#include <streak/device/arithmetic.cuh>
#include <streak/device/bits.cuh>
#include <streak/device/warp.cuh>

namespace streak::device::detail {

// What a tile has published. `Sum` is a struct of two uint64_t, the second below 2^60.
//
// Both words carry the status, so a reader can tell a torn pair from a whole one. That needs no fence, and no 16-byte
// atomics. Each state has a sector to itself, or a store to one would slow down the polling of its neighbour.
template <class Sum>
class alignas(sector_bytes) TileState {
 public:
  enum class Status : uint8_t {
    pending,
    own_sum,  // Of this tile alone.
    prefix,   // Of every tile up to and including this one.
  };

  __device__ TileState(Status status, Sum sum) {
    const auto [wide, narrow] = sum;
    low_ = wide << 2 | static_cast<uint64_t>(status);
    high_ = narrow << 4 | wide >> 62 << 2 | static_cast<uint64_t>(status);
  }
  TileState() = default;

  __device__ Status status() const {
    const auto low = static_cast<uint32_t>(low_);
    return (low ^ static_cast<uint32_t>(high_)) % 4 == 0 ? static_cast<Status>(low % 4) : Status::pending;
  }
  __device__ Sum sum() const { return {low_ >> 2 | high_ >> 2 << 62, high_ >> 4}; }

  __device__ static TileState load(const TileState* from) {
    TileState state;
    asm volatile("ld.relaxed.gpu.v2.u64 {%0, %1}, [%2];" : "=l"(state.low_), "=l"(state.high_) : "l"(from) : "memory");
    return state;
  }
  __device__ void store(TileState* to) const {
    asm volatile("st.relaxed.gpu.v2.u64 [%0], {%1, %2};" ::"l"(to), "l"(low_), "l"(high_) : "memory");
  }

 private:
  uint64_t low_;
  uint64_t high_;
};

// Of the current device. The runtime answers from memory, so a cache would gain nothing.
inline cudaError_t count_multiprocessors(int& multiprocessors) {
  int device = 0;
  if (const cudaError_t status = cudaGetDevice(&device); status != cudaSuccess) return status;
  return cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, device);
}

// A view of the caller's scratch: a state for each tile, and the kernel's `Counters`. All start as zeros.
// `Sum` has a commutative operator+, for which Sum{} is the identity.
template <class Sum, class Counters>
class Chain {
  using State = TileState<Sum>;
  using Status = State::Status;

 public:
  struct Storage {
    cub::WarpReduce<Sum>::TempStorage reduce;
    Sum broadcast;
  };

  static constexpr int64_t max_tiles = int64_t{1} << 30;

  static size_t scratch_bytes(int64_t tiles) { return line_bytes - 1 + used_bytes(tiles); }

  Chain(void* scratch, int tiles) : tiles_{tiles} {
    size_t space = scratch_bytes(tiles);
    counters_ = static_cast<Counters*>(std::align(line_bytes, used_bytes(tiles), scratch, space));
  }

  // Queues a kernel that takes this chain first, and whose blocks begin with join(). It gets no more blocks than have
  // work, and no more than the policy expects to fit on the device at once.
  template <class Policy, class... Arguments>
  cudaError_t launch(void (*kernel)(Chain, Arguments...), int64_t useful_blocks, cudaStream_t stream,
                     std::type_identity_t<Arguments>... arguments) const {
    int multiprocessors = 0;
    cudaError_t status = count_multiprocessors(multiprocessors);
    if (status != cudaSuccess) return status;

    cudaLaunchConfig_t config{};
    config.gridDim = lesser(useful_blocks, multiprocessors * Policy::blocks_per_multiprocessor);
    config.blockDim = Policy::threads;
    config.stream = stream;
    if (config.gridDim.x > 1) status = cudaMemsetAsync(counters_, 0, used_bytes(tiles_), stream);
    return status == cudaSuccess ? cudaLaunchKernelEx(&config, kernel, *this, arguments...) : status;
  }

  // A lone block reads only states that it wrote. It clears the counters itself, which saves a small job a launch.
  __device__ void join() const {
    if (gridDim.x == 1 && thread_index() == 0) *counters_ = {};
  }

  __device__ int tiles() const { return tiles_; }
  __device__ Counters& counters() const { return *counters_; }

  // Lets later tiles look past this one. The sooner, the better: they all wait for it. One thread calls it.
  __device__ void announce(int tile, Sum own) const {
    State{Status::own_sum, own}.store(states() + tile);
    // In a large job the states have left L2 since they were cleared.
    if (tile + states_ahead < tiles_) asm volatile("prefetch.L2 [%0];" ::"l"(states() + tile + states_ahead));
  }

  // Returns the sum of all earlier tiles to lane 0, and publishes this tile's prefix. One whole warp calls it.
  __device__ Sum warp_look_back(Storage& storage, int tile, Sum own) const {
    const Sum before = cub::WarpReduce<Sum>{storage.reduce}.Reduce(lane_share_before(tile), Plus{});
    if (lane_index() == 0) State{Status::prefix, before + own}.store(states() + tile);
    return before;
  }

  // The same for a whole block, to every thread. Ends with a barrier.
  __device__ Sum look_back(Storage& storage, int tile, Sum own) const {
    if (warp_index() == 0) {
      const Sum before = warp_look_back(storage, tile, own);
      if (lane_index() == 0) storage.broadcast = before;
    }
    __syncthreads();
    return storage.broadcast;
  }

  // The sum up to and including a tile. Some running block must have drawn that tile, or this never returns.
  __device__ Sum await_prefix(int tile) const {
    State state = peek(tile);
    while (state.status() != Status::prefix) {
      __nanosleep(poll_nanoseconds);
      state = peek(tile);
    }
    return state.sum();
  }

  // The same for the last tile. Whole blocks may wait long for this one, so only one thread polls. Ends with a barrier.
  __device__ Sum await_total(Storage& storage) const {
    if (thread_index() == 0) storage.broadcast = await_prefix(tiles_ - 1);
    __syncthreads();
    return storage.broadcast;
  }

 private:
  static constexpr int poll_nanoseconds = 100;
  static constexpr int states_ahead = 256;

  // The counters have a cache line to themselves, so that polling does not delay a ticket.
  static_assert(sizeof(Counters) <= line_bytes);
  static size_t used_bytes(int64_t tiles) { return line_bytes + tiles * sizeof(State); }

  __device__ State* states() const { return reinterpret_cast<State*>(reinterpret_cast<char*>(counters_) + line_bytes); }

  __device__ State peek(int tile) const {
    return tile < 0 ? State{Status::prefix, Sum{}} : State::load(states() + tile);
  }

  // Walks back, a tile a lane, to the nearest prefix. The lanes' results add up to the sum before `tile`.
  __device__ Sum lane_share_before(int tile) const {
    const uint32_t nearer_lanes = (1U << lane_index()) - 1;
    Sum share{};
    for (int watched = tile - 1 - lane_index();;) {
      const State state = peek(watched);
      const uint32_t prefixes = lanes_where(state.status() == Status::prefix);
      const bool needed = (prefixes & nearer_lanes) == 0;
      if (any_lane(needed && state.status() == Status::pending)) {
        __nanosleep(poll_nanoseconds);
        continue;
      }
      if (needed) share = share + state.sum();
      if (prefixes != 0) return share;
      watched -= warp_threads;
    }
  }

  Counters* counters_;
  int tiles_;
};

// Hands out 0, 1, 2, ... to blocks, in the order in which they ask.
//
// Tiles go by ticket and not by blockIdx, so a block only ever waits for blocks that are already running. Hence the
// kernels finish however few of their blocks fit on the device at once.
class Tickets {
 public:
  // Returns the first of `count` tickets.
  __device__ int64_t take(int64_t count) { return static_cast<int64_t>(atomicAdd(&next_, count)); }

 private:
  unsigned long long next_ = 0;
};

}  // namespace streak::device::detail
