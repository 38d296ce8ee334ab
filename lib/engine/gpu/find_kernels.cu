// The first steps of encoding on a GPU: each frame's layout, and its runs.
#include "engine/gpu/detect_layout.cuh"
#include "engine/gpu/encode_steps.cuh"

namespace streak::engine::gpu {
namespace {

using Kind = EncodeResult::Kind;

// `state` is in shared memory. `job` may be its own.
__device__ void begin_search(FrameState& state, const EncodeJob& job, const codec::Guess& guess,
                             const codec::Level& level) {
  __syncthreads();
  ThreadBlock::once([&] { state = FrameState{job, guess, level}; });
  if (const uint32_t at = ThreadBlock::rank(); at < WordRuns::margin) {
    (state.runs.ends - WordRuns::margin)[at] = 0;
    (state.runs.values - WordRuns::margin)[at] = 0;
  }
  ThreadBlock::for_each(level.bitpacks() ? codec::bitpacked::tile_count(state.capacity) : 0,
                        [&](uint32_t tile) { state.packed_tile_sizes[tile] = 0; });
  ThreadBlock::for_each(state.tiles, [&](uint32_t tile) { state.tile_counts[tile] = 0; });
}

// Gives the result a kind, once the runs have been found.
__device__ void confirm_runs(FrameState& state, const codec::Level& level) {
  ThreadBlock::once([&] {
    EncodeResult& result = state.job.result;
    const WordRuns& runs = state.runs;
    const size_t size = state.job.plain.size();
    result.runs = runs.count;
    if (state.tiles == 0 || runs.count > level.most_runs(size, runs.width)) {
      result.kind = Kind::dense;
    } else if (runs.count > state.capacity) {
      result.kind = Kind::again;
      result.size =
          round_up(fixed_scratch_bytes(size) + size_t{runs.count} * scratch_bytes_per_run(level.bitpacks(), runs.width),
                   Scratch::alignment);
    } else {
      result.kind = Kind::runs;
      runs.ends[runs.count - 1] = runs.ends[runs.count] =
          static_cast<int32_t>(result.layout.items_size(size) / runs.width);
      for (uint32_t word = 0; word < runs.words(); ++word) runs.values[runs.count * runs.words() + word] = 0;
    }
  });
}

// As much as its result asks for. False if too little is left.
__device__ bool take_spare_scratch(const EncodeLaunch& launch, EncodeJob& job) {
  bool is_taken = false;
  if (ThreadBlock::rank() == 0) {
    const size_t size = job.result.size;
    const uint64_t start =
        DeviceAtomic<uint64_t>{launch_state(launch).spare_bytes_taken}.fetch_add(size, cuda::memory_order_relaxed);
    is_taken = start + size <= launch.spare_scratch.size();
    if (is_taken) job.scratch = {launch.spare_scratch.data() + start, size};
  }
  return ThreadBlock::any(is_taken);
}

__global__ void __launch_bounds__(ThreadBlock::size, 2) guess_kernel(const __grid_constant__ EncodeLaunch launch) {
  __shared__ Samples::Blocks samples;
  __shared__ SharedCopy<EncodeJob> copy;
  __shared__ SharedCopy<FrameState> state;
  wait_for_kernel_before();
  copy.load(launch.jobs[blockIdx.y]);
  const EncodeJob& job = copy.get();
  const codec::Guess guess = job.result.is_layout_sure ? codec::Guess{.layout = job.result.layout, .sure = true}
                                                       : guess_layout(job, launch.level, samples);
  begin_search(state.get(), job, guess, launch.level);
  if (blockIdx.y == 0 && ThreadBlock::rank() == 0) launch_state(launch) = {};
  state.store(own_state(launch));
}

// A block for each tile. As CUB's scan does, it counts on blocks starting in order: a ticket would delay their loads.
__global__ void __launch_bounds__(ThreadBlock::size, most_resident_blocks) find_kernel(FrameState* states) {
  wait_for_kernel_before();
  FrameState& state = states[blockIdx.y];
  const RunFinder finder = state.finder;
  const uint32_t tiles = state.tiles;
  if (blockIdx.x >= tiles) return;
  const uint32_t count = finder.find(blockIdx.x, state.tile_counts, state.runs, state.capacity);
  if (blockIdx.x == tiles - 1 && ThreadBlock::rank() == 0) state.runs.count = count;
}

// If the runs show that the guess was wrong, or need more scratch, it begins another search.
__global__ void __launch_bounds__(ThreadBlock::size, 2) refine_kernel(const __grid_constant__ EncodeLaunch launch) {
  __shared__ Samples::Blocks samples;
  __shared__ SharedCopy<FrameState> copy;
  wait_for_kernel_before();
  copy.load(own_state(launch));
  FrameState& state = copy.get();
  confirm_runs(state, launch.level);
  const EncodeResult result = state.job.result;
  if (result.kind == Kind::runs && !result.is_layout_sure) {
    const Layout refined = refine_layout(state.job, result.layout, state.runs, samples);
    if (refined != result.layout) begin_search(state, state.job, {.layout = refined}, launch.level);
  } else if (result.kind == Kind::again && result.is_layout_sure && take_spare_scratch(launch, state.job)) {
    begin_search(state, state.job, {.layout = result.layout}, launch.level);
  }
  ThreadBlock::once([&] { state.searches_again = state.job.result.kind == Kind::none; });
  copy.store(own_state(launch));
}

// Few frames need it, so it has few blocks, and they take tickets.
__global__ void __launch_bounds__(ThreadBlock::size, 2) find_again_kernel(const __grid_constant__ EncodeLaunch launch) {
  __shared__ uint32_t ticket;
  wait_for_kernel_before();
  FrameState& state = own_state(launch);
  if (!state.searches_again) return;
  const RunFinder finder = state.finder;
  for (;;) {
    ThreadBlock::once([&] { ticket = atomicAdd(&state.tiles_begun, 1); });
    const uint32_t tile = ticket;
    if (tile >= state.tiles) return;
    const uint32_t count = finder.find(tile, state.tile_counts, state.runs, state.capacity);
    if (tile < state.tiles - 1) continue;
    if (ThreadBlock::rank() == 0) state.runs.count = count;
    confirm_runs(state, launch.level);
  }
}

}  // namespace

void add_find_kernels(const EncodeLaunch& launch, Launches& launches) {
  const size_t frames = launch.job_count;
  const size_t tiles = RunFinder::tiles_for(launch.largest_frame);
  // At level 0 a second search is often of a frame full of runs, whose tiles take long.
  const size_t blocks_again = std::min(blocks_per_frame(launch, launch.level.bitpacks() ? 8 : 4), tiles);
  launches.add(guess_kernel, {1, frames}, launch)
      .add(find_kernel, {tiles, frames}, reinterpret_cast<FrameState*>(launch.states))
      .add(refine_kernel, {1, frames}, launch)
      .add(find_again_kernel, {blocks_again, frames}, launch);
}

cudaError_t load_find_kernels() { return load_kernels(guess_kernel, find_kernel, refine_kernel, find_again_kernel); }

}  // namespace streak::engine::gpu
