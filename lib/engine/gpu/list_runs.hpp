// Unpacks frames on the current device as far as their runs, which are not expanded.
#pragma once

#include "engine/engine.hpp"
#include "engine/gpu/kernels.hpp"

namespace streak::engine::gpu {

// The tasks hold `linked` or `bitpacked` frames of whole items, with their payloads on the host; there is a place for
// each. It is one launch and one wait, and throws the first damaged frame's error.
void list_runs(std::span<const DecodeTask> tasks, std::span<const ListPlace> places, RunArrays out,
               cudaStream_t stream);

}  // namespace streak::engine::gpu
