// The encoded side of a call: where frames come from, and where they go. .strk has one of each.
#pragma once

#include <streak/options.hpp>

#include "container/index.hpp"
#include "engine/engine.hpp"

namespace streak::pipeline {

// The memory of one batch of frames that are read.
struct FrameBuffers {
  Buffer payloads;
  Buffer unpacked;
};

class FrameReader {
 public:
  virtual ~FrameReader() = default;

  // In order. Nothing at the input's end.
  virtual std::optional<codec::AnyFrame> next(FrameBuffers& buffers) = 0;
  // In parallel. Does what `next` could put off. A frame that cannot be read gets an error.
  virtual void load(std::span<engine::DecodeTask> /*tasks*/, FrameBuffers& /*buffers*/,
                    engine::ThreadState& /*thread*/) {}

  // Whether `next` neither waits for input nor uses the buffers, so that several frames can share a batch.
  virtual bool can_batch() const { return false; }
  // Whether its packed frames are whole, without XOR keys, and as good as new ones, so that `convert` passes them on.
  virtual bool packs_its_own() const { return false; }
  // Whether it is known that no frame follows.
  virtual bool is_at_end() const = 0;
  virtual uint64_t bytes_read() const { return 0; }
  // If it is known in advance.
  virtual std::optional<container::SizeHint> size_hint() const { return std::nullopt; }
  // If its frames are only pieces of these bytes. An engine can then read and search them in parallel.
  virtual io::Source* plain_source() { return nullptr; }
  // Before the first frame, if they will be packed so. A reader that makes its own then gives them the right size.
  virtual void prepare_to_pack(const Options& /*options*/) {}

  // Before the first frame. May skip frames that come before `range`, and returns the plain offset of the next.
  virtual uint64_t seek(io::Range /*range*/) { return 0; }
  // In order, once the range's last frame is taken. Makes the checks that would have come at the input's end.
  virtual void stop_early() {}
  // Once all is read.
  virtual void add_damage(io::Report& /*report*/) {}

  // From any thread. Makes a `next` that waits for input throw.
  virtual void interrupt() noexcept {}
};

class FrameWriter {
 public:
  virtual ~FrameWriter() = default;

  // If not, it gets frames unpacked.
  virtual bool takes_packed_frames() const = 0;
  // In order. It may leave copies in `deferred`, to be made in parallel.
  virtual void write(const codec::AnyFrame& frame, std::vector<DeferredCopy>& deferred) = 0;
  // If it writes packed frames into a buffer. In place of `write`, it can then give a payload's place there.
  virtual ByteView buffer() const { return {}; }
  virtual std::byte* write_header(const codec::FrameHeader& /*header*/) { return nullptr; }
  // After the last frame. Returns the size of all that was written.
  virtual uint64_t finish() = 0;
};

}  // namespace streak::pipeline
