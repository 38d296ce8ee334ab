// The state that the kernels which encode a frame share, in device memory.
#pragma once

#include "codec/bitpacked/format.hpp"
#include "codec/layout_rules.hpp"
#include "codec/linked/gpu_pack_memory.cuh"
#include "codec/stride_rules.hpp"
#include "engine/gpu/find_runs.cuh"

namespace streak::engine::gpu {

using codec::WordRuns;

// A frame's scratch has the tiles' counts, the runs, and then what is used in turn to detect the stride, to pack the
// runs, and to list them. That last part takes no more than a fixed size, and so much for each run.
inline constexpr size_t fixed_work_bytes = 136 * KiB;
constexpr uint32_t work_bytes_per_run(bool bitpacks, uint32_t width) {
  return bitpacks ? width + 5 : sizeof(uint32_t) + max_width;
}

static_assert(std::ranges::all_of(std::array{1U, 32769U, 1U << 24}, [](uint32_t runs) {
  const auto room = [runs](bool bitpacks, uint32_t width) {
    return fixed_work_bytes + size_t{runs} * work_bytes_per_run(bitpacks, width);
  };
  return max_of(codec::stride_scratch_bytes(runs), codec::linked::PackMemory::bytes_for(runs)) <= room(false, 1) &&
         codec::bitpacked::payload_bound(runs, 1) + runs / KiB + 1 * KiB <= room(true, 1) &&
         codec::bitpacked::payload_bound(runs, max_width) + runs / KiB + 1 * KiB <= room(true, max_width);
}));

constexpr uint32_t scratch_bytes_per_run(bool bitpacks, uint32_t width) {
  return sizeof(int32_t) + codec::bitpacked::column_count(width) * 4 + work_bytes_per_run(bitpacks, width);
}

constexpr size_t fixed_scratch_bytes(size_t plain_size) {
  return RunFinder::tiles_for(plain_size) * sizeof(uint32_t) + fixed_work_bytes + 1 * KiB;
}

struct alignas(encode_state_bytes) FrameState {
  // For a search with this guess.
  __device__ FrameState(const EncodeJob& from, const codec::Guess& guess, const codec::Level& level)
      : job{from},
        finder{job.plain, guess.layout},
        tiles{guess.dense ? 0 : RunFinder::tiles_for(job.plain.size())},
        rest{job.scratch.data()} {
    job.result = {.layout = guess.layout, .is_layout_sure = guess.sure};
    tile_counts = rest.take<uint32_t>(tiles);
    runs.width = static_cast<uint32_t>(guess.layout.width);
    const size_t room = job.scratch.size() - fixed_scratch_bytes(job.plain.size());
    capacity = static_cast<uint32_t>(min_of(room, UINT32_MAX)) / scratch_bytes_per_run(level.bitpacks(), runs.width);
    const size_t with_margins = WordRuns::margin + capacity + 1;
    runs.ends = rest.take<int32_t>(with_margins) + WordRuns::margin;
    runs.values = rest.take<uint32_t>(with_margins * runs.words()) + WordRuns::margin;
    if (level.bitpacks()) packed_tile_sizes = rest.take<uint32_t>(codec::bitpacked::tile_count(capacity));
  }

  __device__ ByteView head() const { return {job.plain.data(), job.result.layout.phase}; }
  __device__ ByteView tail() const {
    const size_t size = job.result.layout.tail_size(job.plain.size());
    return {job.plain.data() + job.plain.size() - size, size};
  }
  // Of the head, the tail, and then zeros.
  __device__ std::byte odd_byte(uint32_t at) const {
    if (at < head().size()) return *(head().data() + at);
    return at - head().size() < tail().size() ? *(tail().data() + (at - head().size())) : std::byte{0};
  }
  __device__ uint32_t tiles_to_bitpack() const {
    return has_several_runs() ? codec::bitpacked::tile_count(runs.count) : 0;
  }
  __device__ bool has_several_runs() const { return job.result.kind == EncodeResult::Kind::runs && runs.count > 1; }
  __device__ bool is_to_be_linked() const { return job.result.stride != 0; }
  __device__ codec::linked::PackMemory pack_memory() const { return {{in_global_memory(rest.next)}, runs.count}; }
  __device__ WordRuns found_runs() const {
    return {in_global_memory(runs.ends), in_global_memory(runs.values), runs.width, runs.count};
  }

  EncodeJob job;  // Its result has no kind until the runs are confirmed.
  RunFinder finder;
  uint32_t tiles;  // None if the frame is dense.
  bool searches_again = false;
  uint32_t tiles_begun = 0;
  uint32_t capacity;
  uint32_t* tile_counts;
  WordRuns runs{};
  Scratch rest;
  codec::CandidateFits fits{};
  uint32_t fits_finished = 0;
  // The rest is for level 0.
  uint32_t* packed_tile_sizes = nullptr;
  uint32_t payload_size = 0;
  uint32_t hashes_finished = 0;
  uint64_t payload_check = 0;
};

static_assert(sizeof(FrameState) == encode_state_bytes);

}  // namespace streak::engine::gpu
