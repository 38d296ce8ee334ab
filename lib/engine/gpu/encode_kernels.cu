// What codec/frame_codec.cpp does to encode a frame, as far as a GPU can take it.
#include "codec/stride_rules.hpp"
#include "engine/gpu/detect_layout.cuh"
#include "engine/gpu/launch.cuh"

namespace streak::engine::gpu {
namespace {

using codec::linked::WordRuns;

union SharedMemory {
  Samples::Blocks samples;
  codec::linked::PackTables pack;
};

// The tiles' counts, the runs, and then what is used in turn to detect the stride, to pack the runs, and to list them.
constexpr size_t scratch_bytes(size_t plain_size, uint32_t runs, size_t width) {
  const size_t run_bytes = (runs + size_t{WordRuns::margin} + 1) * (sizeof(int32_t) + round_up(width, 4));
  const size_t list_bytes = runs * (sizeof(uint32_t) + width) + 2 * max_width;
  const size_t in_turn =
      max_of(max_of(codec::stride_scratch_bytes(runs), codec::linked::gpu_pack_bytes(runs)), list_bytes);
  return RunFinder::tiles_for(plain_size) * sizeof(uint32_t) + run_bytes + in_turn + 5 * Scratch::alignment;
}

// What the first kernel leaves for the others, in device memory.
struct alignas(encode_state_bytes) FrameState {
  __device__ FrameState(const EncodeJob& from, const codec::Guess& guess)
      : job{from},
        finder{job.plain, guess.layout},
        tiles{guess.dense ? 0 : RunFinder::tiles_for(job.plain.size())},
        rest{job.scratch.data()} {
    job.result.layout = guess.layout;
    job.result.is_layout_sure = guess.sure;
    const size_t width = guess.layout.width;
    for (uint32_t step = 1U << floor_log2(most_runs() | 1); step > 0; step /= 2) {
      capacity += scratch_bytes(job.plain.size(), capacity + step, width) <= job.scratch.size() ? step : 0;
    }
    tile_counts = rest.take<uint32_t>(tiles);
    runs.width = static_cast<uint32_t>(width);
    const size_t with_margins = WordRuns::margin + capacity + 1;
    runs.ends = rest.take<int32_t>(with_margins) + WordRuns::margin;
    runs.values = rest.take<uint32_t>(with_margins * runs.words()) + WordRuns::margin;
  }

  __device__ uint32_t most_runs() const {
    return static_cast<uint32_t>(run_capacity(job.plain.size(), job.result.layout.width));
  }

  EncodeJob job;
  RunFinder finder;
  uint32_t tiles;  // None if the frame is dense.
  uint32_t capacity = 0;
  uint32_t* tile_counts;
  WordRuns runs{};
  Scratch rest;
};

static_assert(sizeof(FrameState) == encode_state_bytes);

class FrameEncoder {
 public:
  __device__ FrameEncoder(const FrameState& state, const codec::Level& level, SharedMemory& shared)
      : state_{&state}, level_{&level}, shared_{&shared}, runs_{state.runs} {}

  // `result` is in shared memory, and one thread writes it.
  __device__ void encode(EncodeResult& result) const {
    const Kind kind = confirm_runs(result);
    ThreadBlock::once([&] {
      result.kind = kind;
      result.runs = runs_.count;
      if (kind == Kind::again) result.size = scratch_bytes(job().plain.size(), runs_.count, result.layout.width);
    });
    if (kind != Kind::runs) return;
    const bool is_packed = level_->links_only() && runs_.count > 1 && !has_short_runs() && try_linked(result);
    if (!is_packed) list_runs(result);
    if (result.size <= job().output.size()) copy_out(result);
  }

 private:
  using Kind = EncodeResult::Kind;

  __device__ const EncodeJob& job() const { return state_->job; }
  __device__ Layout layout() const { return job().result.layout; }

  __device__ Kind confirm_runs(EncodeResult& result) const {
    if (state_->tiles == 0 || runs_.count > state_->most_runs()) return Kind::dense;
    if (runs_.count > state_->capacity) return Kind::again;
    ThreadBlock::once([&] {
      runs_.ends[runs_.count - 1] = runs_.ends[runs_.count] =
          static_cast<int32_t>(layout().items_size(job().plain.size()) / runs_.width);
      for (uint32_t word = 0; word < runs_.words(); ++word) runs_.values[runs_.count * runs_.words() + word] = 0;
    });
    if (job().result.is_layout_sure) return Kind::runs;
    const Layout refined = refine_layout(job(), layout(), runs_, shared_->samples);
    ThreadBlock::once([&] {
      result.layout = refined;
      result.is_layout_sure = true;
    });
    return refined == layout() ? Kind::runs : Kind::again;
  }

  __device__ bool has_short_runs() const {
    using Counts = codec::linked::LengthCounts;
    uint64_t both = 0;  // For one sum.
    ThreadBlock::for_each(runs_.count, [&](uint32_t index) {
      const auto run = static_cast<int32_t>(index);
      const uint32_t length = runs_.length(run);
      both += (length == 1 ? 1 : 0) + (Counts::is_regular(length, runs_.length(run - 2)) ? uint64_t{1} << 32 : 0);
    });
    both = ThreadBlock::sum(both);
    const Counts counts{.runs = runs_.count, .single = static_cast<uint32_t>(both), .regular = both >> 32};
    return counts.is_noise() || counts.is_enlarged_noise();
  }

  // 0 unless it is sure.
  __device__ uint32_t find_stride() const {
    const auto fill = [runs = runs_](uint32_t first, uint32_t count, codec::Boundary* window) {
      const auto hash = [&](uint32_t run) { return value_hash(runs.value_half(run, 0), runs.value_half(run, 1)); };
      ThreadBlock::for_each(count, [&](uint32_t at) {
        const uint32_t run = first + at;
        window[at] = {static_cast<uint32_t>(runs.ends[run] - (runs.ends - 1)[first]),
                      codec::hash_sides(hash(run), hash(run + 1))};
      });
    };
    const auto fit = codec::StrideFinder<ThreadBlock, decltype(fill)>{runs_.count, fill, state_->rest}.find();
    return fit.is_sure ? fit.stride : 0;
  }

  __device__ ByteView head() const { return {job().plain.data(), layout().phase}; }
  __device__ ByteView tail() const {
    const size_t size = layout().tail_size(job().plain.size());
    return {job().plain.data() + job().plain.size() - size, size};
  }

  __device__ bool try_linked(EncodeResult& result) const {
    const uint32_t stride = job().options.finds_stride ? find_stride() : job().options.stride;
    if (stride == 0) return false;
    const auto payload = pack_on_gpu(runs_, stride, head(), tail(), state_->rest, shared_->pack);
    if (payload.bytes == nullptr) return false;
    ThreadBlock::once([&] {
      result.kind = Kind::packed;
      result.stride = stride;
      result.content_check = payload.content_check;
      result.data = payload.bytes;
      result.size = payload.size;
    });
    return true;
  }

  __device__ void list_runs(EncodeResult& result) const {
    auto* lengths = reinterpret_cast<uint32_t*>(state_->rest.next);
    auto* values = reinterpret_cast<std::byte*>(lengths + runs_.count);
    ThreadBlock::for_each(runs_.count, [&](uint32_t run) {
      lengths[run] = runs_.length(static_cast<int32_t>(run));
      for (uint32_t byte = 0; byte < runs_.width; ++byte)
        values[run * runs_.width + byte] = static_cast<std::byte>(runs_.value_byte(run, byte));
    });
    std::byte* next = values + runs_.count * runs_.width;
    for (const ByteView odd : {head(), tail()}) {
      ThreadBlock::for_each(static_cast<uint32_t>(odd.size()), [&](uint32_t at) { next[at] = *(odd.data() + at); });
      next += odd.size();
    }
    ThreadBlock::once([&] {
      result.data = state_->rest.next;
      result.size = static_cast<size_t>(next - result.data);
    });
    ThreadBlock::for_each(vector_bytes, [&](uint32_t at) { next[at] = std::byte{0}; });
  }

  // The stores cross the bus, so they are wide.
  __device__ void copy_out(EncodeResult& result) const {
    auto* to = reinterpret_cast<uint4*>(job().output.data());
    const auto* from = reinterpret_cast<const uint4*>(result.data);
    ThreadBlock::for_each(static_cast<uint32_t>(divide_up(result.size, vector_bytes)),
                          [&](uint32_t at) { to[at] = from[at]; });
    ThreadBlock::once([&] { result.data = nullptr; });
  }

  const FrameState* state_;
  const codec::Level* level_;
  SharedMemory* shared_;
  const WordRuns& runs_;
};

__global__ void __launch_bounds__(ThreadBlock::size, 2) guess_kernel(const __grid_constant__ EncodeLaunch launch) {
  __shared__ Samples::Blocks samples;
  __shared__ SharedCopy<EncodeJob> copy;
  copy.load(launch.jobs[blockIdx.x]);
  const EncodeJob& job = copy.get();
  const codec::Guess guess = job.result.is_layout_sure ? codec::Guess{.layout = job.result.layout, .sure = true}
                                                       : guess_layout(job, launch.level, samples);
  FrameState* state = reinterpret_cast<FrameState*>(launch.states) + blockIdx.x;
  // Its padding too, since it is loaded word by word.
  ThreadBlock::for_each(sizeof(FrameState), [&](uint32_t at) { reinterpret_cast<std::byte*>(state)[at] = {}; });
  ThreadBlock::once([&] { *state = {job, guess}; });
  ThreadBlock::for_each(state->tiles, [&](uint32_t tile) { state->tile_counts[tile] = 0; });
  ThreadBlock::for_each(WordRuns::margin, [&](uint32_t at) {
    (state->runs.ends - WordRuns::margin)[at] = 0;
    (state->runs.values - WordRuns::margin)[at] = 0;
  });
}

__global__ void __launch_bounds__(ThreadBlock::size, most_resident_blocks) find_kernel(FrameState* states) {
  FrameState& state = states[blockIdx.y];
  const RunFinder finder = state.finder;
  const uint32_t tiles = state.tiles;
  if (blockIdx.x >= tiles) return;
  const uint32_t count = finder.find(blockIdx.x, state.tile_counts, state.runs, state.capacity);
  if (blockIdx.x == tiles - 1 && ThreadBlock::rank() == 0) state.runs.count = count;
}

__global__ void __launch_bounds__(ThreadBlock::size, 2) pack_kernel(const __grid_constant__ EncodeLaunch launch) {
  __shared__ SharedMemory shared;
  __shared__ SharedCopy<FrameState> state;
  __shared__ SharedCopy<EncodeResult> result;
  state.load(reinterpret_cast<const FrameState*>(launch.states)[blockIdx.x]);
  result.load(state.get().job.result);
  FrameEncoder{state.get(), launch.level, shared}.encode(result.get());
  result.store(launch.jobs[blockIdx.x].result);
}

__global__ void __launch_bounds__(ThreadBlock::size) gather_kernel(const GatherPiece* pieces) {
  __shared__ SharedCopy<GatherPiece> copy;
  copy.load(pieces[blockIdx.x]);
  const GatherPiece& piece = copy.get();
  ThreadBlock::for_each(static_cast<uint32_t>(piece.from.size()),
                        [&](uint32_t at) { piece.to[at] = *(piece.from.data() + at); });
}

}  // namespace

cudaError_t launch_gather(std::span<const GatherPiece> pieces, cudaStream_t stream) {
  return launch_blocks(gather_kernel, static_cast<unsigned>(pieces.size()), stream, pieces.data());
}

cudaError_t launch_encode(const EncodeLaunch& launch, cudaStream_t stream) {
  const auto frames = static_cast<unsigned>(launch.job_count);
  const dim3 tiles{RunFinder::tiles_for(launch.largest_frame), frames};
  cudaError_t status = launch_blocks(guess_kernel, frames, stream, launch);
  if (status == cudaSuccess)
    status = launch_blocks(find_kernel, tiles, stream, reinterpret_cast<FrameState*>(launch.states));
  return status != cudaSuccess ? status : launch_blocks(pack_kernel, frames, stream, launch);
}

cudaError_t load_encode_kernels() { return load_kernels(guess_kernel, find_kernel, pack_kernel, gather_kernel); }

}  // namespace streak::engine::gpu
