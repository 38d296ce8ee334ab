// What codec/frame_codec.cpp does to encode a frame, as far as a GPU can take it. A kernel has a block, or a row of
// blocks, for each frame.
#include "codec/bitpacked/gpu_pack.cuh"
#include "codec/gpu_checksum.cuh"
#include "codec/linked/gpu_label.cuh"
#include "codec/linked/gpu_tokenise.cuh"
#include "codec/linked/gpu_write_payload.cuh"
#include "engine/gpu/detect_layout.cuh"
#include "engine/gpu/frame_state.cuh"
#include "engine/gpu/launch.cuh"

namespace streak::engine::gpu {
namespace {

using codec::linked::PayloadWriter;
using codec::linked::Tokeniser;
using Kind = EncodeResult::Kind;

__device__ FrameState& own_state(const EncodeLaunch& launch) {
  return reinterpret_cast<FrameState*>(launch.states)[blockIdx.y];
}

// What the frames of a launch share.
struct LaunchState {
  uint64_t spare_bytes_taken;
  uint32_t packed_tiles_begun;
};

__device__ LaunchState& launch_state(const EncodeLaunch& launch) {
  return *reinterpret_cast<LaunchState*>(launch.states + launch.job_count * encode_state_bytes);
}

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

// Of the lengths, the values, the head and the tail.
__device__ uint32_t list_size(const FrameState& state) {
  return static_cast<uint32_t>(state.runs.count * (sizeof(uint32_t) + state.runs.width) + state.head().size() +
                               state.tail().size());
}

// With zeros after the last byte.
__device__ uint32_t list_word_at(const FrameState& state, uint32_t index) {
  const WordRuns& runs = state.runs;
  if (index < runs.count) return runs.length(static_cast<int32_t>(index));
  const auto byte_at = [&](uint32_t at) -> uint32_t {
    if (at < runs.count * runs.width) return runs.value_byte(at / runs.width, at % runs.width);
    return std::to_integer<uint32_t>(state.odd_byte(at - runs.count * runs.width));
  };
  uint32_t word = 0;
  unrolled<4>([&](uint32_t byte) { word |= byte_at(4 * (index - runs.count) + byte) << 8 * byte; });
  return word;
}

// Whether any of its bytes does. `next_word()` is seldom called.
template <class NextWord>
__device__ bool starts_sync_word(uint32_t word, const NextWord& next_word) {
  const auto matches = [word](uint32_t byte, uint32_t next, uint32_t mask) {
    return ((__funnelshift_r(word, next, 8 * byte) ^ codec::sync_word) & mask) == 0;
  };
  bool is_begun = false;
  unrolled<4>([&](uint32_t byte) { is_begun |= matches(byte, 0, UINT32_MAX >> 8 * byte); });
  if (!is_begun) return false;
  const uint32_t next = next_word();
  bool is_whole = false;
  unrolled<4>([&](uint32_t byte) { is_whole |= matches(byte, next, UINT32_MAX); });
  return is_whole;
}

__device__ Tokeniser tokeniser_for(const FrameState& state) {
  return {state.found_runs(), state.job.result.stride, state.pack_memory()};
}

__device__ PayloadWriter writer_for(const FrameState& state) {
  return {state.found_runs(), state.head(), state.tail(), state.pack_memory()};
}

// It waits for the earlier tiles' sizes. The last tile tells the payload's.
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

// For a frame that is not a fill, and needs no further turn. One thread calls it.
__device__ void bitpack_or_store(FrameState& state) {
  EncodeResult& result = state.job.result;
  const ByteView plain = state.job.plain;
  const bool is_packed = state.has_several_runs() && state.payload_size < plain.size();
  result.kind = Kind::packed;
  result.coding = is_packed ? codec::Coding::bitpacked : codec::Coding::stored;
  result.data = is_packed ? state.rest.next : plain.data();
  result.size = is_packed ? state.payload_size : plain.size();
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

__global__ void __launch_bounds__(ThreadBlock::size, 2) result_kernel(const __grid_constant__ EncodeLaunch launch) {
  __shared__ SharedCopy<FrameState> copy;
  wait_for_kernel_before();
  copy.load(own_state(launch));
  FrameState& state = copy.get();
  const uint32_t payload_size = state.is_to_be_linked() ? writer_for(state).write_start() : 0;
  __syncthreads();
  ThreadBlock::once([&] {
    EncodeResult& result = state.job.result;
    if (payload_size > 0) {
      const PayloadWriter writer = writer_for(state);
      result.kind = Kind::packed;
      result.coding = codec::Coding::linked;
      launch.jobs[blockIdx.y].content_check = writer.content_check();
      result.data = reinterpret_cast<const std::byte*>(writer.words());
      result.size = payload_size;
    } else if (launch.level.bitpacks() && (result.kind == Kind::dense || state.has_several_runs())) {
      bitpack_or_store(state);
    } else if (result.kind == Kind::runs) {
      result.data = state.rest.next;
      result.size = list_size(state);
    }
    memcpy(result.start.data(), state.job.plain.data(), min_of(result.start.size(), state.job.plain.size()));
  });
  static_assert(sizeof(EncodeResult) % sizeof(uint64_t) == 0);
  if (const uint32_t word = ThreadBlock::rank(); word < sizeof(EncodeResult) / sizeof(uint64_t)) {
    reinterpret_cast<uint64_t*>(&launch.jobs[blockIdx.y].result)[word] =
        reinterpret_cast<const uint64_t*>(&state.job.result)[word];
  }
  copy.store(own_state(launch));
}

// The last of the blocks to finish tells the host.
__device__ void hash_payload(FrameState& state, Share blocks, EncodeJob& reply) {
  const EncodeResult& result = state.job.result;
  const codec::CheckedPieces pieces{result.coding, {result.data, result.size}};
  if (blocks.index >= pieces.count()) return;
  for (uint32_t piece = blocks.index; piece < pieces.count(); piece += blocks.count)
    codec::add_checksum(pieces, piece, state.payload_check);
  if (is_last_to_finish(min_of(blocks.count, pieces.count()), state.hashes_finished) && ThreadBlock::rank() == 0)
    reply.content_check = DeviceAtomic<uint64_t>{state.payload_check}.load(cuda::memory_order_relaxed);
}

// Sends the data to the output if it fits, and searches a payload for the sync word.
__global__ void __launch_bounds__(ThreadBlock::size, 2) output_kernel(const __grid_constant__ EncodeLaunch launch) {
  wait_for_kernel_before();
  FrameState& state = own_state(launch);
  const EncodeResult& result = state.job.result;
  if (result.kind != Kind::packed && result.kind != Kind::runs) return;
  const ByteView data{result.data, result.size};
  const auto size = static_cast<uint32_t>(result.size);
  const bool lies_whole = result.kind == Kind::packed && result.coding != codec::Coding::linked;
  EncodeJob& reply = launch.jobs[blockIdx.y];
  // Half of the blocks hash, if there is a payload for it.
  const uint32_t hashing_blocks = launch.level.bitpacks() ? gridDim.x / 2 : 0;
  if (blockIdx.x < hashing_blocks) {
    if (lies_whole && size >= codec::least_gpu_checksum_bytes) hash_payload(state, {blockIdx.x, hashing_blocks}, reply);
    return;
  }
  std::byte* in_place = lies_whole ? nullptr : const_cast<std::byte*>(result.data);
  auto* to = reinterpret_cast<uint32_t*>(size <= state.job.output.size() ? state.job.output.data() : in_place);
  // Neighbouring threads store neighbouring words, since they may cross the bus.
  const auto write = [&](const auto& word_at) {
    for (uint32_t index = (blockIdx.x - hashing_blocks) * ThreadBlock::size + ThreadBlock::rank(); 4 * index < size;
         index += (gridDim.x - hashing_blocks) * ThreadBlock::size) {
      const uint32_t word = word_at(index);
      if (to != nullptr) to[index] = word;
      if (starts_sync_word(word, [&] { return word_at(index + 1); })) reply.has_sync_word = 1;
    }
  };
  if (lies_whole) {
    write([data](uint32_t index) { return load_four(data, 4 * index); });
  } else if (result.kind == Kind::packed) {
    write([size, writer = writer_for(state)](uint32_t index) { return writer.word_at(index, size); });
  } else {
    write([&](uint32_t index) { return list_word_at(state, index); });
  }
}

__global__ void __launch_bounds__(ThreadBlock::size) copy_kernel(const DeferredCopy* copies) {
  __shared__ SharedCopy<DeferredCopy> copy;
  copy.load(copies[blockIdx.y]);
  copy_bytes(copy.get().from, copy.get().to, {blockIdx.x, gridDim.x});
}

}  // namespace

cudaError_t launch_copies(std::span<const DeferredCopy> copies, size_t blocks, cudaStream_t stream) {
  return Launches{stream}.add(copy_kernel, {blocks, copies.size()}, copies.data()).status();
}

cudaError_t launch_encode(const EncodeLaunch& launch, cudaStream_t stream) {
  auto* states = reinterpret_cast<FrameState*>(launch.states);
  const size_t frames = launch.job_count;
  const size_t tiles = RunFinder::tiles_for(launch.largest_frame);
  // The host does not know the runs. So a frame gets its part of the card, but no more blocks than it may have lanes.
  const size_t most_blocks = divide_up(launch.largest_frame, 16 * codec::linked::lane_runs);
  const auto blocks = [&](size_t each_multiprocessor) {
    return std::clamp<size_t>(each_multiprocessor * launch.card.multiprocessors / frames, 1, most_blocks);
  };
  constexpr size_t candidates = std::tuple_size_v<codec::CandidateFits>;
  const bool shares_stride = launch.is_alone && candidates * frames <= launch.card.multiprocessors &&
                             launch.card.window_bytes == codec::NearScratch::first_look_bytes;
  Launches launches{stream, launch.is_alone && launch.card.can_overlap};
  launches.add(guess_kernel, {1, frames}, launch)
      .add(find_kernel, {tiles, frames}, states)
      .add(refine_kernel, {1, frames}, launch)
      .add(find_again_kernel, {std::min(blocks(4), tiles), frames}, launch);
  if (launch.level.bitpacks()) {
    const size_t most_tiles = frames * divide_up(launch.largest_frame, codec::bitpacked::tile_runs);
    launches.add(bitpack_kernel, {std::min<size_t>(2 * launch.card.multiprocessors, most_tiles)}, launch);
  } else if (launch.level.packs_on_gpu()) {
    launches.add(stride_kernel, {shares_stride ? candidates : 1, frames, launch.card.window_bytes}, launch)
        .add(match_kernel, {blocks(6), frames}, states)
        .add(label_kernel, {1 + blocks(2), frames}, states)
        .add(symbols_kernel, {blocks(8), frames}, states)
        .add(lanes_kernel, {PayloadWriter::measuring_blocks + blocks(1), frames}, states);
  }
  return launches.add(result_kernel, {1, frames}, launch)
      .add(output_kernel, {launch.level.bitpacks() ? 2 * blocks(2) : blocks(2), frames}, launch)
      .status();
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

cudaError_t load_encode_kernels() {
  return load_kernels(guess_kernel, find_kernel, refine_kernel, find_again_kernel, stride_kernel, match_kernel,
                      label_kernel, symbols_kernel, lanes_kernel, result_kernel, bitpack_kernel, output_kernel,
                      copy_kernel);
}

}  // namespace streak::engine::gpu
