#pragma once

#include <atomic>

#include <streak/error.hpp>

#include "frame/limits.hpp"
#include "io/memory.hpp"
#include "io/range.hpp"

namespace streak::test {

// Counts the bytes that are fetched, and may have some that cannot be.
class WatchedSource final : public io::Source {
 public:
  explicit WatchedSource(ByteView bytes, io::Range unreadable = {0, 0}) : inner_{bytes}, unreadable_{unreadable} {}

  io::Claim claim(std::span<std::byte> room) override { return inner_.claim(room); }
  std::optional<uint64_t> size() const override { return inner_.size(); }
  ByteView fetch(const io::Claim& claim, std::span<std::byte> room) const override {
    if (claim.offset < unreadable_.end() && unreadable_.start < claim.offset + claim.size) throw Error{"bad sector"};
    fetched += claim.size;
    return inner_.fetch(claim, room);
  }

  mutable std::atomic<uint64_t> fetched = 0;

 private:
  io::MemorySource inner_;
  io::Range unreadable_;
};

}  // namespace streak::test
