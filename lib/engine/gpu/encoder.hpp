#pragma once

#include <deque>

#include "engine/engine.hpp"
#include "engine/gpu/queue.hpp"

namespace streak::engine::gpu {

// Gives a batch to the encode kernels, and packs on the host what those leave unpacked. A frame takes a further turn if
// there was too little scratch.
class Encoder {
 public:
  Encoder(Queue& queue, Buffer& staging);

  // As the Worker's.
  bool encode(const EncodeBatch& batch, size_t step, ThreadState& thread);

 private:
  struct Input {
    EncodeTask* task;
    ByteView on_device;
    ByteView on_host;             // If there is a copy.
    std::span<std::byte> output;  // Its share of the pinned memory.
    size_t scratch_bytes;
    EncodeResult earlier;  // Of its last turn.
  };

  void start(const EncodeBatch& batch, ThreadState& thread);
  void upload(const EncodeBatch& batch, ThreadState& thread);
  void launch(const EncodeBatch& batch);
  void finish(const EncodeBatch& batch, const Input& input, const EncodeJob& job, ThreadState& thread);
  ByteView fetch_data(const EncodeBatch& batch, const Input& input, const EncodeJob& job, ThreadState& thread);
  void move_payloads_out_of_scratch();
  ByteView download(ByteView from, std::span<std::byte> bounce_buffer, ThreadState& thread);

  Queue* queue_;
  Buffer* staging_;
  EncodeCard card_{};
  std::vector<Input> unfinished_;
  std::span<EncodeJob> jobs_;  // For the first of those, which are on the GPU.
  std::deque<Buffer> downloads_;
  size_t downloads_used_ = 0;
  std::vector<ByteView*> payloads_in_scratch_;       // Of the tasks that this turn has finished.
  std::deque<cudart::DeviceBuffer> moved_payloads_;  // For each earlier turn.
  size_t turns_moved_ = 0;
};

}  // namespace streak::engine::gpu
