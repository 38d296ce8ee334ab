#pragma once

#include <deque>

#include "engine/gpu/queue.hpp"

namespace streak::engine::gpu {

// Sends many pieces of host memory to the device in few copies, through a queue's pinned memory.
class Uploader {
 public:
  // Device memory is taken in blocks of at least `least_block`, and kept.
  Uploader(Queue& queue, std::span<std::byte> pinned, size_t least_block)
      : queue_{&queue}, pinned_{pinned}, least_block_{least_block} {}

  // Gives up what was put. The queue must be idle.
  void clear();
  // Returns where the parts will lie, joined: aligned for vectors, and with one that can be read on either side.
  const std::byte* put(std::initializer_list<ByteView> parts);
  // The same, but at any alignment, for bytes that last until the queue is idle. Pinned ones go from where they lie.
  const std::byte* put_lasting(ByteView bytes);
  // Queues the copy of what is still held back.
  void flush();

  std::deque<cudart::DeviceBuffer> take_memory() { return std::move(blocks_); }

 private:
  void make_room(size_t size);
  void append(ByteView bytes);
  bool extends_stretch(ByteView piece) const;
  void end_stretch();
  void send_appended();

  Queue* queue_;
  std::span<std::byte> pinned_;
  size_t least_block_;
  std::deque<cudart::DeviceBuffer> blocks_;
  size_t blocks_used_ = 0;
  std::span<std::byte> block_rest_;  // After what was put.
  size_t pinned_sent_ = 0;
  size_t pinned_used_ = 0;
  cudart::PinnedLookup lookup_;
  ByteView stretch_;                  // Of the caller's pinned memory. It goes to `block_rest_`, and may still grow.
  std::vector<DeferredCopy> direct_;  // The stretches before it that are long.
};

}  // namespace streak::engine::gpu
