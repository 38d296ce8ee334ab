// How the frames of a job in device memory are divided into batches.
#pragma once

#include "engine/engine.hpp"

namespace streak::pipeline {

// Tells when a batch is full. Work that threads must do comes in small batches, which shrink towards the end so that
// all finish together. What a GPU does alone comes in few, since only so many launches overlap.
class DeviceBatch {
 public:
  // Batches to encode that may be under way, and be worth their memory. If all of a job's shared the GPU, they would
  // end together, and at level 0 their large payloads would then cross the bus while it stood idle.
  static constexpr size_t encode_launches(const codec::Level& level) { return level.bitpacks() ? 4 : 16; }

  // In plain bytes: of the whole job, and of what has not been taken.
  DeviceBatch(uint64_t total, uint64_t left, size_t threads)
      : total_{total}, for_a_thread_{std::min<uint64_t>(left / (2 * threads), engine::max_thread_batch_bytes)} {}

  void add_to_encode(size_t size, bool is_for_gpu) {
    add(size,
        is_for_gpu ? std::min<uint64_t>(total_ / least_gpu_batches, engine::max_encode_batch_bytes) : for_a_thread_);
  }

  void add_to_decode(const codec::AnyFrame& frame) {
    const auto* packed = std::get_if<codec::PackedFrame>(&frame);
    const codec::FrameHeader header = packed ? packed->header : codec::FrameHeader{.size = plain_size(frame)};
    const bool has_few_runs = packed != nullptr && (header.coding == codec::Coding::fill ||
                                                    (lists_runs(header.coding) && header.runs <= 256));
    if (!has_few_runs && (packed == nullptr || !unpacks_on_gpu(header.coding))) {
      add(std::max<uint64_t>(header.size, header.payload_size), for_a_thread_);
      return;
    }
    // So that its payloads fit the pinned memory, and its runs take little of the device's.
    const uint64_t run_weight = 32 * (1 + header.layout.width / 8);
    add(std::max({header.size, uint64_t{40} * header.payload_size, run_weight * header.runs}),
        engine::max_decode_batch_bytes);
  }

  bool is_full() const { return filled_ >= 1 || frames_ == engine::max_batch_frames; }

 private:
  static constexpr size_t least_gpu_batches = 16;  // Of a job to encode that is not one batch.

  void add(uint64_t size, uint64_t full_size) {
    filled_ += static_cast<double>(size) / static_cast<double>(std::max<uint64_t>(full_size, 1 * MiB));
    ++frames_;
  }

  uint64_t total_;
  uint64_t for_a_thread_;
  double filled_ = 0;
  size_t frames_ = 0;
};

}  // namespace streak::pipeline
