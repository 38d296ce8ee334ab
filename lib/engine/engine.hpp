// An engine takes batches of frames from plain bytes, on the host or a GPU, to packed frames, and back. All engines
// give the same results.
#pragma once

#include <exception>
#include <functional>
#include <memory>
#include <string>

#include "codec/frame_codec.hpp"
#include "engine/timer.hpp"
#include "engine/verifier.hpp"

namespace streak::engine {

// The host must not touch bytes on the device, though it holds spans of them.
enum class Memory : uint8_t { host, device };

// A batch of device memory is full at one of these sizes: the first if a thread must pack or unpack its frames.
inline constexpr size_t max_thread_batch_bytes = 32 * MiB;
inline constexpr size_t max_encode_batch_bytes = 128 * MiB;
inline constexpr size_t max_decode_batch_bytes = 256 * MiB;
inline constexpr size_t max_batch_frames = 256;

struct EncodeTask {
  uint64_t offset = 0;  // In the stream.
  size_t size = 0;
  ByteView plain;  // Or else, on the host, `read` gives any part of them, in the buffer or where it lies.
  std::function<ByteView(uint64_t offset, std::span<std::byte> buffer)> read;
  bool is_cached = true;  // Whether it is as quick to read small parts.
  codec::Hint hint;
  bool goes_to_pinned_memory = false;  // Then a GPU can send its payload there, once the place is known.

  // The result. It lies in the rest of the task, in the worker or in `plain`.
  codec::AnyFrame frame;
  codec::Payload payload;
  codec::OddBytes odd_bytes{};
  ByteView host_copy;                 // Of the plain bytes, if the batch is verified.
  bool is_payload_on_device = false;  // For `start_downloads`.
  bool may_hold_header = true;        // If not, the payload needs no XOR key.
  bool is_declined = false;           // Then so are all of the batch, and there is no result.
};

struct EncodeBatch {
  std::span<EncodeTask> tasks;  // On the host, one after another in the stream.
  Memory memory = Memory::host;
  codec::EncodeParams params;
  bool packs = true;  // If not, it has one task.
  bool verify = false;
  // A speculative batch is a whole job at once, on the guess that a GPU can do it alone. The GPU's worker declines it
  // if that leaves work for several threads, or if a stream may start with an array's header.
  bool is_speculative = false;
};

struct DecodeTask {
  codec::AnyFrame frame;
  uint64_t offset = 0;          // Of the frame, in the plain bytes.
  uint64_t start = 0;           // In the frame, of the bytes that are wanted.
  std::span<std::byte> output;  // As many as those.

  // The result. A task that has an error is skipped.
  std::exception_ptr error;
  ByteView plain;
};

struct DecodeBatch {
  std::span<DecodeTask> tasks;
  Memory memory = Memory::host;
  bool may_move_last = false;  // Its `plain` may lie in the worker or the frame, and not in its `output`.
  bool verify = false;
};

// What one thread works with, whichever batch it has.
struct ThreadState {
  codec::Workspace workspace;
  Buffer runs;
  Verifier verifier;
  StageTimer timer;
};

// Carries one batch at a time, and may pass from thread to thread between calls. Results last until its next batch.
class Worker {
 public:
  virtual ~Worker() = default;

  // Each is called with `step` 0, 1, ... until it returns false. Between the calls, a GPU works on the batch.
  virtual bool encode(const EncodeBatch& batch, size_t step, ThreadState& thread) = 0;
  virtual bool decode(const DecodeBatch& batch, size_t step, ThreadState& thread) = 0;
  // Between batches: copies many small pieces of device memory to the host, one after another.
  virtual void gather(std::span<const ByteView> pieces, std::byte* out) {
    for (const ByteView piece : pieces) out = std::ranges::copy(piece, out).out;
  }
  // After a batch: sends payloads from the device to pinned memory, while the next batch may begin. A copy with
  // `from.data() == to` marks the bytes between two payloads, so that all three can go in one transfer.
  virtual void start_downloads(std::span<const DeferredCopy> /*copies*/) {}
  virtual void finish_downloads() {}
  // Waits out a batch that will never be finished.
  virtual void cancel() noexcept {}

  // The host memory that it works from fastest. It is the caller's, for a batch's plain bytes; a batch that is encoded
  // may also be read into it.
  Buffer staging;
};

class Engine {
 public:
  struct Limits {
    size_t workers;     // That keep the threads busy.
    size_t background;  // The batches that keep a GPU busy while no thread attends to it.
  };

  virtual ~Engine() = default;

  virtual std::string name() const = 0;
  // The instruction set, or the card and the memory held.
  virtual std::string detail() const = 0;
  virtual Limits limits(size_t threads) const = 0;
  virtual std::unique_ptr<Worker> make_worker() = 0;
  // The allocation that holds the place, if a worker can `start_downloads` to it.
  virtual ByteView pinned_memory_around(const std::byte* /*place*/) const { return {}; }
  // How long a GPU's units were busy since the last call, in batches whose timer was on.
  virtual StageTimes take_times() { return {}; }
};

std::unique_ptr<Engine> make_reference_engine();
std::unique_ptr<Engine> make_cpu_engine();
// Starts CUDA, or throws the reason why it cannot. Its buffers suit batches of this memory, but it takes any.
std::unique_ptr<Engine> make_gpu_engine(int device, Memory usual_memory);

}  // namespace streak::engine
