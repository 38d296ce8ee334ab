// The properties of a pipeline whose plain bytes lie in a GPU's memory, or in a stand-in for it.
#pragma once

#include <streak/array.hpp>

#include "helpers/samples.hpp"
#include "pipeline/pipeline.hpp"

namespace streak::test {

struct DeviceMemory {
  std::function<std::shared_ptr<std::byte>(ByteView)> copy_in;
  std::function<Data(const std::byte*, size_t)> copy_out;
};

// As CudaContext's calls. They return the output's size.
size_t save(pipeline::Pipeline& pipeline, ByteView plain, std::span<std::byte> encoded, const Options& options);
size_t load(pipeline::Pipeline& pipeline, ByteView encoded, std::span<std::byte> plain, const Options& options,
            io::Range range = {});

// From any address, it writes the host's bytes. To any address, it reads them back, and ranges of them, between guards.
void require_device_matches_host(pipeline::Pipeline& pipeline, const DeviceMemory& memory, ByteView plain,
                                 const Options& options, Random& random);
// The same for a sample and options that the seed gives.
void require_device_matches_host(pipeline::Pipeline& pipeline, const DeviceMemory& memory, uint64_t seed,
                                 size_t max_frames);

// One frame gets the host's bytes and comes back, and the host neither detects, packs nor unpacks any of it.
void require_device_works_alone(engine::Worker& worker, const DeviceMemory& memory, const Data& plain, int level);

using BatchCall = std::function<void(std::span<BatchItem>)>;

// In one call, each stream gets the bytes or the error that the host gives it. Returns how many are whole.
size_t require_batch_decodes_as_host(const BatchCall& decode_batch, const DeviceMemory& memory,
                                     const std::vector<Data>& streams);
// So many buffers of every kind and size, of which some have too little room, and some are damaged on their way back.
void require_batches_match_host(const BatchCall& encode_batch, const BatchCall& decode_batch,
                                const DeviceMemory& memory, const Options& options, size_t count);

using EncodeArrays = std::function<void(std::span<const DeviceItems>, std::span<Data>)>;
using DecodeArrays = std::function<void(std::span<const Array>, std::span<void* const>)>;

// Arrays of every kind get the host's bytes, and come back between guards. A damaged one is named.
void require_arrays_match_host(const EncodeArrays& encode_arrays, const DecodeArrays& decode_arrays,
                               const DeviceMemory& memory, const Options& options);

// Whole frames of every kind, in random order: fills, noise, runs of several widths, small objects on a background.
Data random_frames(Random& random, size_t frames);

}  // namespace streak::test
