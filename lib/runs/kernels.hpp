// Finds and expands runs on the calling thread.
#pragma once

#include <optional>

#include "runs/frame.hpp"

namespace streak {

struct HostKernels {
  const char* name;
  // How many runs were put in `storage`; nothing if they do not fit.
  std::optional<size_t> (*find)(ByteView items, const RunStorage& storage);
  void (*expand)(const RunList& runs, std::span<std::byte> items);
  size_t piece_bytes = 0;  // If not 0, a frame is read and searched in pieces of this size, which stay in the cache.
};

// The definition of right: code that is obvious rather than fast, and shares no logic with the other engines.
extern const HostKernels reference_kernels;
// The cpu engine's.
HostKernels best_simd_kernels();
// Those, or others for values that are wider than `max_width`.
HostKernels kernels_for_width(size_t width);

// `plain` is as large as the frame.
void expand_frame(const Runs& runs, std::span<std::byte> plain, const HostKernels& kernels);

struct RunPlace {
  uint32_t run;
  uint32_t end;  // In items.
};
// Any part of a frame's bytes. The search for its first run goes on from `place`, which must not lie after that.
void read_runs(const Runs& runs, RunPlace place, size_t start, std::span<std::byte> out);
void read_frame(const Frame& frame, uint64_t start, std::span<std::byte> out);

}  // namespace streak
