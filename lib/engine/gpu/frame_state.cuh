// What the kernels that encode a frame tell each other, in device memory.
#pragma once

#include "codec/layout_rules.hpp"
#include "codec/linked/gpu_pack_memory.cuh"
#include "codec/stride_rules.hpp"
#include "engine/gpu/find_runs.cuh"

namespace streak::engine::gpu {

using codec::linked::WordRuns;

// A frame's scratch has the tiles' counts, the runs, and then what is used in turn to detect the stride, to pack the
// runs, and to list them. That last part takes no more than this.
constexpr size_t work_bytes(size_t runs) { return 136 * KiB + runs * (sizeof(uint32_t) + max_width); }

static_assert(std::ranges::all_of(std::array{1U, 32769U, 1U << 24}, [](uint32_t runs) {
  return max_of(codec::stride_scratch_bytes(runs), codec::linked::PackMemory::bytes_for(runs)) <= work_bytes(runs);
}));

constexpr uint32_t scratch_bytes_per_run(uint32_t width) {
  return sizeof(int32_t) + (width + 3) / 4 * 4 + work_bytes(1) - work_bytes(0);
}

constexpr size_t scratch_bytes(size_t plain_size, uint32_t runs, uint32_t width) {
  return RunFinder::tiles_for(plain_size) * sizeof(uint32_t) + work_bytes(0) + 1 * KiB +
         size_t{runs} * scratch_bytes_per_run(width);
}

struct alignas(encode_state_bytes) FrameState {
  // For a search with this guess.
  __device__ FrameState(const EncodeJob& from, const codec::Guess& guess)
      : job{from},
        finder{job.plain, guess.layout},
        tiles{guess.dense ? 0 : RunFinder::tiles_for(job.plain.size())},
        rest{job.scratch.data()} {
    job.result = {.layout = guess.layout, .is_layout_sure = guess.sure};
    tile_counts = rest.take<uint32_t>(tiles);
    runs.width = static_cast<uint32_t>(guess.layout.width);
    const size_t room = job.scratch.size() - scratch_bytes(job.plain.size(), 0, runs.width);
    capacity = static_cast<uint32_t>(min_of(room, UINT32_MAX)) / scratch_bytes_per_run(runs.width);
    const size_t with_margins = WordRuns::margin + capacity + 1;
    runs.ends = rest.take<int32_t>(with_margins) + WordRuns::margin;
    runs.values = rest.take<uint32_t>(with_margins * runs.words()) + WordRuns::margin;
  }

  __device__ ByteView head() const { return {job.plain.data(), job.result.layout.phase}; }
  __device__ ByteView tail() const {
    const size_t size = job.result.layout.tail_size(job.plain.size());
    return {job.plain.data() + job.plain.size() - size, size};
  }
  __device__ bool is_to_be_linked() const { return job.result.stride != 0; }
  __device__ codec::linked::PackMemory pack_memory() const { return {{in_global_memory(rest.next)}, runs.count}; }
  __device__ WordRuns found_runs() const {
    return {in_global_memory(runs.ends), in_global_memory(runs.values), runs.width, runs.count};
  }

  EncodeJob job;  // Its result has no kind until the runs are confirmed.
  RunFinder finder;
  uint32_t tiles;  // None if the frame is dense.
  uint32_t tiles_begun = 0;
  uint32_t capacity;
  uint32_t* tile_counts;
  WordRuns runs{};
  Scratch rest;
  codec::CandidateFits fits{};
  uint32_t fits_finished = 0;
};

static_assert(sizeof(FrameState) == encode_state_bytes);

}  // namespace streak::engine::gpu
