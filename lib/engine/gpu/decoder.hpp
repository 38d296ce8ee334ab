#pragma once

#include "engine/gpu/decode_plan.hpp"

namespace streak::engine::gpu {

// Sends the payloads that a GPU can unpack as they are, and unpacks any others on the host first. For host memory,
// only frames of runs go to the GPU, and are then downloaded.
class Decoder {
 public:
  explicit Decoder(Queue& queue);

  // As Worker::decode.
  bool decode(const DecodeBatch& batch, size_t step, ThreadState& thread);

 private:
  // A task that the GPU has.
  struct Sent {
    DecodeTask* task;
    std::span<std::byte> on_device;
    std::optional<size_t> packed_job;
    ByteView bounced;  // Where its download goes, if not to the task.
  };

  void start(const DecodeBatch& batch, ThreadState& thread);
  void add(DecodeTask& task, std::span<std::byte> on_device, ThreadState& thread);
  void start_downloads();
  void finish(const Sent& sent, ThreadState& thread);
  void verify(const DecodeBatch& batch, const DecodeTask& task, ThreadState& thread);

  Queue* queue_;
  std::span<DecodeStatus> statuses_;  // Pinned.
  Uploader uploader_;
  DecodePlan plan_;
  std::vector<Sent> sent_;
  Buffer unpacked_;
  Buffer verified_;
};

}  // namespace streak::engine::gpu
