// Many independent buffers in one pass: their frames share the engine's batches, and each keeps its own error.
#pragma once

#include <streak/cuda.hpp>

#include "pipeline/pipeline.hpp"
#include "pipeline/strk_io.hpp"

namespace streak::pipeline {

struct ItemResult {
  // Unless it has failed already.
  template <class Work>
  void attempt(const Work& work) try {
    if (!error) work();
  } catch (const Error& failure) {
    *this = {.error = failure};
  }

  uint64_t size = 0;           // Of the output.
  std::optional<Error> error;  // An item that has one is skipped.
};

struct EncodeItem : ItemResult {
  ByteView header;  // On the host: a .npy header to put before the plain bytes, or nothing.
  ByteView plain;   // On the device.
  FrameWriter* encoded = nullptr;
  // A stream with a header may come in pieces, one for each call. All but the last are whole frames.
  uint64_t bytes_before = 0;  // Those of the earlier pieces' `plain`.
  bool continues = false;
};

struct DecodeItem : ItemResult {
  io::Source* encoded = nullptr;  // It has a size.
  io::Range range;
  std::span<std::byte> plain;  // On the device.
  const KnownStreams* streams = nullptr;
};

void encode_batch(Pipeline& pipeline, std::span<EncodeItem> items);
void decode_batch(Pipeline& pipeline, std::span<DecodeItem> items);
// Batches of one. They return the output's size, or throw its error.
uint64_t encode_from_device(Pipeline& pipeline, EncodeItem item);
uint64_t decode_to_device(Pipeline& pipeline, DecodeItem item);

void encode_batch(Pipeline& pipeline, std::span<BatchItem> items);
void decode_batch(Pipeline& pipeline, std::span<BatchItem> items);

}  // namespace streak::pipeline
