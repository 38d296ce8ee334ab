// The properties of a codec whose plain bytes lie in a GPU's memory, or in a stand-in for it.
#pragma once

#include "pipeline/resident_codec.hpp"
#include "support/samples.hpp"

namespace streak::test {

struct ResidentMemory {
  std::function<std::shared_ptr<std::byte>(ByteView)> copy_in;
  std::function<void(engine::ResidentInput, std::span<std::byte>)> copy_out;
};

// From any address, it writes the host's bytes. To any address, it reads them back, and ranges of them, between guards.
void require_resident_matches_host(pipeline::ResidentCodec& codec, const ResidentMemory& memory, ByteView plain,
                                   const Options& options, Random& random);

// The same for a sample and options that the seed gives.
void require_resident_matches_host(pipeline::ResidentCodec& codec, const ResidentMemory& memory, uint64_t seed,
                                   size_t max_frames);

// Whole cells of every kind, in random order: fills, noise, runs of several widths, small objects on a background.
Data random_patchwork(Random& random, size_t cells);

}  // namespace streak::test
