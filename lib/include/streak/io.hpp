// The general form of a Context's calls: inputs and outputs of the caller's own, ranges, progress and salvage.
// See streak(3).
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <limits>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace streak::io {

// Bytes to read. With a size, they are read at any offset, by several threads at once. Without one, they are read in
// order, by one thread at a time.
class Source {
 public:
  virtual ~Source() = default;

  virtual std::optional<std::uint64_t> size() const = 0;
  // The bytes from `offset` on, as many as `buffer` holds, or fewer at the end. They may lie in `buffer`, or in memory
  // that outlasts the call of the Context.
  virtual std::span<const std::byte> read(std::uint64_t offset, std::span<std::byte> buffer) = 0;

  // How many bytes from `offset` on are known to be zeros. They need not be read.
  virtual std::uint64_t hole_size(std::uint64_t /*offset*/) const { return 0; }
  // Whether many small reads of these bytes cost no more than a large one. They then stay in the processor's cache.
  virtual bool is_cached(std::uint64_t /*offset*/, std::size_t /*size*/) const { return false; }
  // From any thread, once the call has failed: should make a `read` that waits for input throw.
  virtual void interrupt() noexcept {}
};

// Takes bytes in order, from one thread at a time.
class Sink {
 public:
  virtual ~Sink() = default;

  virtual void write(std::span<const std::byte> bytes) = 0;
  // Is offered `size` bytes of `pattern` over and over, to make a hole of, say. If it declines, `write` gets them.
  virtual bool write_repeated(std::span<const std::byte> /*pattern*/, std::uint64_t /*size*/) { return false; }
};

// Some of the plain bytes. It may pass their end, but not start after it.
struct Range {
  std::uint64_t start = 0;
  std::uint64_t length = std::numeric_limits<std::uint64_t>::max();

  bool operator==(const Range&) const = default;
};

// What may differ from one call to the next.
struct Request {
  Range range = {};
  bool salvage = false;  // Decode every intact frame of damaged input, and zeros for the rest.
  bool profile = false;  // Time the stages.
  // Is called with each further number of plain bytes that are done, by one thread at a time. It may throw, to cancel.
  std::function<void(std::uint64_t)> progress = nullptr;
};

// What a call did.
struct Report {
  std::uint64_t plain_size = 0;
  std::uint64_t encoded_size = 0;
  std::size_t threads = 0;
  std::string engine = {};
  std::string engine_detail = {};
  // With `profile`: "start-up", each stage's time summed over threads, and "wall".
  std::vector<std::pair<std::string_view, double>> seconds = {};
  // With `salvage`: the plain bytes that are zeros instead, and what else is wrong. If both are empty, all is whole.
  std::vector<Range> lost = {};
  std::vector<std::string> damage = {};
};

// A frame's header, as streak(5) has it.
struct FrameInfo {
  std::uint64_t position = 0;  // In the encoded bytes.
  std::string_view coding = {};
  std::uint64_t plain_size = 0;
  std::uint64_t payload_size = 0;
  std::uint64_t runs = 0;
  std::size_t width = 0;
  std::size_t phase = 0;
  std::size_t stride = 0;
};

struct FileInfo {
  std::uint64_t plain_size = 0;
  std::uint64_t encoded_size = 0;
  std::uint64_t streams = 0;
  bool has_attributes = false;  // In any stream.
};

// Checks all the records of .strk data but for the frames' payloads, and shows each frame to `visit`.
FileInfo list_frames(Source& encoded, const std::function<void(const FrameInfo&)>& visit);

}  // namespace streak::io
