#pragma once

#include <fmt/core.h>

#include <streak/error.hpp>

#include "io/sink.hpp"

namespace streak::io {

// Throws rather than give another sink more than `limit` bytes.
class LimitedSink final : public Sink {
 public:
  LimitedSink(Sink& inner, uint64_t limit) : inner_{&inner}, limit_{limit} {}

  void write(std::span<const std::byte> bytes) override {
    check(written_, bytes.size());
    inner_->write(bytes);
    written_ += bytes.size();
  }

  bool take_repeated(std::span<const std::byte> pattern, uint64_t total) override {
    check(written_, total);
    const bool taken = inner_->take_repeated(pattern, total);
    if (taken) written_ += total;
    return taken;
  }

  std::span<std::byte> place(uint64_t offset, uint64_t size) const override {
    check(offset, size);
    return inner_->place(offset, size);
  }

  // Throws if `size` bytes at `offset` would pass the limit.
  void check(uint64_t offset, uint64_t size) const {
    if (offset > limit_ || size > limit_ - offset) {
      throw Error{fmt::format("the output would pass the limit of {} bytes", limit_)};
    }
  }

 private:
  Sink* inner_;
  uint64_t limit_;
  uint64_t written_ = 0;
};

}  // namespace streak::io
