// What codec/frame_codec.cpp does to encode a frame, as far as a GPU can take it, is one chain of kernels: those of
// find_kernels.cu, pack_kernels.cu and encode_kernels.cu. Most have a block, or a row of blocks, for each frame.
#pragma once

#include "codec/linked/gpu_write_payload.cuh"
#include "cuda/gpu/launch.cuh"
#include "engine/gpu/frame_state.cuh"

namespace streak::engine::gpu {

void add_find_kernels(const EncodeLaunch& launch, Launches& launches);
void add_pack_kernels(const EncodeLaunch& launch, Launches& launches);
cudaError_t load_find_kernels();
cudaError_t load_pack_kernels();

// The host does not know the runs. So a frame gets its part of the card, but no more blocks than it may have lanes.
inline size_t blocks_per_frame(const EncodeLaunch& launch, size_t each_multiprocessor) {
  return std::clamp<size_t>(each_multiprocessor * launch.card.multiprocessors / launch.job_count, 1,
                            divide_up(launch.largest_frame, 16 * codec::linked::lane_runs));
}

__device__ inline FrameState& own_state(const EncodeLaunch& launch) {
  return reinterpret_cast<FrameState*>(launch.states)[blockIdx.y];
}

// What the frames of a launch share.
struct LaunchState {
  uint64_t spare_bytes_taken;
  uint32_t packed_tiles_begun;
};

__device__ inline LaunchState& launch_state(const EncodeLaunch& launch) {
  return *reinterpret_cast<LaunchState*>(launch.states + launch.job_count * encode_state_bytes);
}

__device__ inline codec::linked::PayloadWriter writer_for(const FrameState& state) {
  return {state.found_runs(), state.head(), state.tail(), state.pack_memory()};
}

}  // namespace streak::engine::gpu
