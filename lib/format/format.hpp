// A format turns frames into a file's bytes, and back. Its work on one frame has two halves: one that many threads do
// at once, and one that is done for one frame at a time, in order.
#pragma once

#include <memory>
#include <optional>

#include "frame/buffer.hpp"
#include "io/range.hpp"

namespace streak::format {

// Holds one frame at a time on its way out.
class Packer {
 public:
  virtual ~Packer() = default;

  // In parallel. The frame's memory must stay until it is written.
  virtual void pack(const Frame& frame) = 0;
  // In parallel. What a reader will make of the packed frame, in `room` or in this object.
  virtual Frame read_back(Buffer& room) = 0;
  // In order.
  virtual void write() = 0;
  // `write` in two halves. The first is in order, and may only take room in the sink; the second, in parallel, fills
  // it.
  virtual void book() { write(); }
  virtual void deliver() noexcept {}
};

// How a writer wants its frames made.
struct Wishes {
  size_t grid_bytes = 0;        // The input is cut at multiples of this, whatever the engine or the source.
  bool noise_as_bytes = false;  // Much noise between runs need not go through an engine.
  bool stride = false;
  bool slices = false;
  bool frames_as_they_are = false;  // Another format's frames need no new look for runs.
};

class Writer {
 public:
  virtual ~Writer() = default;

  virtual Wishes wishes() const = 0;
  virtual std::unique_ptr<Packer> make_packer() = 0;
  // After the last frame. Returns the size of all that was written.
  virtual uint64_t finish() = 0;
};

// Holds one frame at a time on its way in.
class Unpacker {
 public:
  virtual ~Unpacker() = default;

  // In order. Takes the next frame, and returns its plain size; nothing at the input's end.
  virtual std::optional<uint64_t> take() = 0;
  // In parallel. The frame has passed its checks, and lies in `room` or in this object.
  virtual Frame unpack(Buffer& room) = 0;
};

struct Forecast {
  uint64_t plain_size = 0;
  uint64_t work = 0;  // Roughly how many of those bytes an engine will have to make.
};

class Reader {
 public:
  virtual ~Reader() = default;

  virtual std::unique_ptr<Unpacker> make_unpacker() = 0;
  virtual uint64_t bytes_taken() const = 0;
  // What the input says of itself, where that can be read ahead. It may prove wrong.
  virtual std::optional<Forecast> forecast() const = 0;

  // Before the first frame. May pass over frames that come before `range`, and returns the plain offset of the next.
  virtual uint64_t seek(io::Range /*range*/) { return 0; }
  // In order, once the range's last frame is taken. Makes the checks that would have come at the input's end.
  virtual void stop_early() {}
};

}  // namespace streak::format
