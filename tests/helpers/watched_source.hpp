#pragma once

#include <atomic>

#include <streak/error.hpp>

#include "io/source.hpp"

namespace streak::test {

// Counts the bytes that are read, and may have some that cannot be.
class WatchedSource final : public io::Source {
 public:
  explicit WatchedSource(ByteView bytes, io::Range unreadable = {0, 0}) : inner_{bytes}, unreadable_{unreadable} {}

  std::optional<uint64_t> size() const override { return inner_.size(); }

  ByteView read(uint64_t offset, std::span<std::byte> buffer) override {
    if (offset < end_of(unreadable_) && unreadable_.start < offset + buffer.size())
      throw Error{Error::Code::other, "bad sector"};
    fetched += buffer.size();
    return inner_.read(offset, buffer);
  }

  std::atomic<uint64_t> fetched = 0;

 private:
  io::MemorySource inner_;
  io::Range unreadable_;
};

}  // namespace streak::test
