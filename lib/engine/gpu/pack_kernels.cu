// The middle steps of encoding on a GPU: from a frame's runs to a `bitpacked` payload, or to the lanes of a `linked`
// one.
#include "codec/bitpacked/gpu_pack.cuh"
#include "codec/linked/gpu_label.cuh"
#include "codec/linked/gpu_tokenise.cuh"
#include "engine/gpu/encode_steps.cuh"

namespace streak::engine::gpu {
namespace {

using codec::linked::PayloadWriter;
using codec::linked::Tokeniser;

// It waits for the earlier tiles' sizes. The last tile writes the payload's.
__device__ void bitpack_tile(FrameState& state, uint32_t index) {
  using namespace codec::bitpacked;
  const WordRuns runs = state.found_runs();
  const PayloadLayout layout{state.job.result.layout, state.job.plain.size(), runs.count};
  const TileWriter writer{runs, index};
  // It is written byte by byte, which is far quicker in shared memory.
  __shared__ std::array<uint32_t, 8 * KiB> staged;
  const bool is_staged = writer.size() <= sizeof staged;
  const uint32_t start = layout.tiles_at() + sum_of_earlier_tiles(index, writer.size(), state.packed_tile_sizes, [&] {
                           if (is_staged) writer.write(reinterpret_cast<std::byte*>(staged.data()));
                         });
  std::byte* payload = in_global_memory(state.rest.next);
  if (is_staged) {
    ThreadBlock::for_each(writer.size() / 4,
                          [&](uint32_t word) { reinterpret_cast<uint32_t*>(payload + start)[word] = staged[word]; });
  } else {
    writer.write(payload + start);
  }
  if (index == 0 && ThreadBlock::rank() < layout.table_at)
    payload[ThreadBlock::rank()] = state.odd_byte(ThreadBlock::rank());
  if (ThreadBlock::rank() != 0) return;
  if (index > 0)
    *reinterpret_cast<TileStart*>(payload + layout.entry_at(index)) = {
        start, static_cast<uint32_t>(runs.ends[index * tile_runs - 1])};
  if (index == tile_count(runs.count) - 1) state.payload_size = start + writer.size();
}

__device__ auto make_stride_finder(const FrameState& state, size_t window_bytes) {
  __shared__ codec::NearScratch::Tables tables;
  extern __shared__ uint64_t windows[];
  const auto fill = [runs = state.found_runs()](uint32_t first, uint32_t count, Share share, codec::Boundary* window) {
    const int32_t start = (runs.ends - 1)[first];
    const auto fill_with = [&](const auto& hash) {
#pragma unroll 4
      for (uint32_t at = share.index; at < count; at += share.count) {
        const uint32_t run = first + at;
        window[at] = {static_cast<uint32_t>(__ldg(runs.ends + run) - start),
                      codec::hash_sides(hash(run), hash(run + 1))};
      }
    };
    if (runs.words() == 1) {
      fill_with([&](uint32_t run) { return value_hash(__ldg(runs.values + run), 0); });
    } else {
      fill_with([&](uint32_t run) { return value_hash(runs.value_half(run, 0), runs.value_half(run, 1)); });
    }
  };
  const codec::NearScratch near{&tables, {reinterpret_cast<std::byte*>(windows), window_bytes}};
  return codec::StrideFinder<ThreadBlock, decltype(fill)>{state.runs.count, fill, state.rest, near};
}

__device__ Tokeniser tokeniser_for(const FrameState& state) {
  return {state.found_runs(), state.job.result.stride, state.pack_memory()};
}

// The blocks take tickets for the tiles of all frames, since a few may have most of the runs.
__global__ void __launch_bounds__(ThreadBlock::size, 2) bitpack_kernel(const __grid_constant__ EncodeLaunch launch) {
  __shared__ uint32_t ticket;
  __shared__ uint32_t frame;
  __shared__ uint32_t tile;
  wait_for_kernel_before();
  auto* states = reinterpret_cast<FrameState*>(launch.states);
  const uint32_t own_tiles =
      ThreadBlock::rank() < launch.job_count ? states[ThreadBlock::rank()].tiles_to_bitpack() : 0;
  const auto [tiles_before, tiles] = ThreadBlock::scan(own_tiles);
  while (blockIdx.x < tiles) {
    ThreadBlock::once([&] { ticket = atomicAdd(&launch_state(launch).packed_tiles_begun, 1); });
    if (ticket >= tiles) return;
    if (ticket - tiles_before < own_tiles) {
      frame = ThreadBlock::rank();
      tile = ticket - tiles_before;
    }
    __syncthreads();
    bitpack_tile(states[frame], tile);
    if (tiles <= gridDim.x) return;
  }
}

// A frame has one block, or one for each candidate. The last of those to finish goes on alone.
__global__ void __launch_bounds__(ThreadBlock::size, 2) stride_kernel(const __grid_constant__ EncodeLaunch launch) {
  __shared__ SharedCopy<FrameState> copy;
  wait_for_kernel_before();
  FrameState& common = own_state(launch);
  copy.load(common);
  FrameState& state = copy.get();
  EncodeJob& job = state.job;
  const bool links = state.has_several_runs();
  auto finder = make_stride_finder(state, launch.card.window_bytes);
  const bool is_shared = gridDim.x > 1;
  if (is_shared && links && job.options.finds_stride) {
    const codec::StrideFit fit = finder.fit_candidate(blockIdx.x);
    if (ThreadBlock::rank() == 0) common.fits[blockIdx.x] = fit;
  }
  if (is_shared && !is_last_to_finish(gridDim.x, common.fits_finished)) return;
  if (links) {
    const codec::StrideFit fit = job.options.finds_stride ? finder.find(is_shared ? &common.fits : nullptr)
                                                          : codec::StrideFit{job.options.stride, 0, true};
    const uint32_t stride = fit.is_sure ? fit.stride : 0;
    ThreadBlock::once([&] { job.result.stride = stride; });
    auto* totals = reinterpret_cast<uint64_t*>(state.pack_memory().totals);
    ThreadBlock::for_each(sizeof(codec::linked::PackTotals) / sizeof(uint64_t), [&](uint32_t at) { totals[at] = 0; });
  }
  copy.store(common);
}

__global__ void __launch_bounds__(ThreadBlock::size, min_of(most_resident_blocks, 3))
    match_kernel(const FrameState* states) {
  wait_for_kernel_before();
  const FrameState& state = states[blockIdx.y];
  if (state.is_to_be_linked() && blockIdx.x * ThreadBlock::size < state.runs.count)
    tokeniser_for(state).match({blockIdx.x, gridDim.x});
}

__global__ void __launch_bounds__(ThreadBlock::size, 2) label_kernel(const FrameState* states) {
  wait_for_kernel_before();
  const FrameState& state = states[blockIdx.y];
  if (!state.is_to_be_linked()) return;
  if (blockIdx.x == 0) {
    codec::linked::Labeller{state.found_runs(), state.pack_memory()}.run();
  } else if ((blockIdx.x - 1) * 2 * ThreadBlock::size < state.runs.count) {
    tokeniser_for(state).find_directions();
  }
}

__global__ void __launch_bounds__(ThreadBlock::size, most_resident_blocks) symbols_kernel(const FrameState* states) {
  wait_for_kernel_before();
  const FrameState& state = states[blockIdx.y];
  if (state.is_to_be_linked() && state.pack_memory().totals->label_count > 0)
    tokeniser_for(state).write_symbols({blockIdx.x, gridDim.x});
}

__global__ void __launch_bounds__(ThreadBlock::size, 2) lanes_kernel(const FrameState* states) {
  wait_for_kernel_before();
  const FrameState& state = states[blockIdx.y];
  if (!state.is_to_be_linked() || state.pack_memory().totals->label_count == 0) return;
  __shared__ PayloadWriter::LaneTables tables;
  const uint32_t encoding_blocks = gridDim.x - PayloadWriter::measuring_blocks;
  if (blockIdx.x < encoding_blocks) {
    writer_for(state).encode_lanes({blockIdx.x, encoding_blocks}, tables);
  } else {
    writer_for(state).measure(blockIdx.x - encoding_blocks, tables);
  }
}

}  // namespace

void add_pack_kernels(const EncodeLaunch& launch, Launches& launches) {
  const auto* states = reinterpret_cast<const FrameState*>(launch.states);
  const size_t frames = launch.job_count;
  if (launch.level.bitpacks()) {
    const size_t most_tiles = frames * divide_up(launch.largest_frame, codec::bitpacked::tile_runs);
    launches.add(bitpack_kernel, {std::min<size_t>(2 * launch.card.multiprocessors, most_tiles)}, launch);
  } else if (launch.level.packs_on_gpu()) {
    constexpr size_t candidates = std::tuple_size_v<codec::CandidateFits>;
    const bool shares_stride = launch.is_alone && candidates * frames <= launch.card.multiprocessors &&
                               launch.card.window_bytes == codec::NearScratch::first_look_bytes;
    launches.add(stride_kernel, {shares_stride ? candidates : 1, frames, launch.card.window_bytes}, launch)
        .add(match_kernel, {blocks_per_frame(launch, 6), frames}, states)
        .add(label_kernel, {1 + blocks_per_frame(launch, 2), frames}, states)
        .add(symbols_kernel, {blocks_per_frame(launch, 8), frames}, states)
        .add(lanes_kernel, {PayloadWriter::measuring_blocks + blocks_per_frame(launch, 1), frames}, states);
  }
}

cudaError_t fit_encode_kernels(const CardLimits& limits, EncodeCard& card) {
  cudaFuncAttributes kernel{};
  if (const cudaError_t status = cudaFuncGetAttributes(&kernel, stride_kernel); status != cudaSuccess) return status;
  card = {.multiprocessors = limits.multiprocessors,
          .window_bytes = std::min(limits.shared_bytes - kernel.sharedSizeBytes, codec::NearScratch::first_look_bytes),
          .can_overlap = kernel.ptxVersion >= 90};
  return cudaFuncSetAttribute(stride_kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                              static_cast<int>(card.window_bytes));
}

cudaError_t load_pack_kernels() {
  return load_kernels(bitpack_kernel, stride_kernel, match_kernel, label_kernel, symbols_kernel, lanes_kernel);
}

}  // namespace streak::engine::gpu
