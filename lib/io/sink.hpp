#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>

namespace streak::io {

// Takes bytes in order, from one caller at a time.
class Sink {
 public:
  virtual ~Sink() = default;

  virtual void write(std::span<const std::byte> bytes) = 0;

  // Writes `block` again and again, `total` bytes in all.
  virtual void write_repeated(std::span<const std::byte> block, uint64_t total) {
    for (uint64_t left = total; left > 0;) {
      const size_t size = std::min<uint64_t>(left, block.size());
      write(block.first(size));
      left -= size;
    }
  }

  // Where these bytes will end up, if that is in memory; else nothing. Any thread may build them there ahead of their
  // turn, and writing them then copies nothing.
  virtual std::span<std::byte> place(uint64_t /*offset*/, uint64_t /*size*/) const { return {}; }
};

class NullSink final : public Sink {
 public:
  void write(std::span<const std::byte> /*bytes*/) override {}
  void write_repeated(std::span<const std::byte> /*block*/, uint64_t /*total*/) override {}
};

}  // namespace streak::io
