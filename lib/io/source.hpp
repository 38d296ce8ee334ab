#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <vector>

namespace streak::io {

// A stretch of a source, which a reader has taken as its own.
struct Claim {
  uint64_t offset = 0;
  size_t size = 0;
  bool fetched = false;  // Its bytes are in the room already.
};

// Bytes that are handed out in order, and copied by many threads at once where the source allows it.
class Source {
 public:
  virtual ~Source() = default;

  // Takes the next `room.size()` bytes, or fewer at the end. One caller at a time.
  virtual Claim claim(std::span<std::byte> room) = 0;

  // Passes over the next `size` bytes, or fewer at the end, and returns how many. It counts as a claim.
  virtual uint64_t skip(uint64_t size);

  // How many of the next bytes are known to be zeros without being read: a hole.
  virtual uint64_t zeros_ahead() const { return 0; }

  // The claim's bytes: in the same room, or where they lie if that is in memory. Any number of callers at a time.
  virtual std::span<const std::byte> fetch(const Claim& claim, std::span<std::byte> room) const = 0;

  // Whether small parts of an unfetched claim can be fetched in any order, without a disk or a network to wait for.
  virtual bool is_at_hand(const Claim& /*claim*/) const { return true; }

  // The whole size, where it is known ahead. Any stretch below it can then be fetched without being handed out.
  virtual std::optional<uint64_t> size() const = 0;

  // About how much of that lies outside holes; 0 if it is not known.
  virtual uint64_t data_size() const { return size().value_or(0); }

  // Makes a `claim` that waits for input throw. Safe from any thread.
  virtual void interrupt() noexcept {}

  std::span<const std::byte> read(std::span<std::byte> room) { return fetch(claim(room), room); }
};

// These two take all that is left.
void read_pieces(Source& source, const std::function<void(std::span<const std::byte>)>& take);
std::vector<std::byte> read_all(Source& source);

}  // namespace streak::io
