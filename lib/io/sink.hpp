#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace streak::io {

// Takes bytes in order, from one caller at a time.
class Sink {
 public:
  virtual ~Sink() = default;

  virtual void write(std::span<const std::byte> bytes) = 0;

  // Takes `pattern` again and again, `total` bytes in all, if it has a quicker way than to be written them.
  virtual bool take_repeated(std::span<const std::byte> /*pattern*/, uint64_t /*total*/) { return false; }

  // Where these bytes will end up, if that is in memory; else nothing. Any thread may build them there ahead of their
  // turn, and writing them then copies nothing.
  virtual std::span<std::byte> place(uint64_t /*offset*/, uint64_t /*size*/) const { return {}; }

  // Counts the next `size` bytes as written and returns their place, for any thread to fill later, if it is in memory.
  // Else it does nothing.
  virtual std::span<std::byte> book(size_t /*size*/) { return {}; }
};

class NullSink final : public Sink {
 public:
  void write(std::span<const std::byte> /*bytes*/) override {}
  bool take_repeated(std::span<const std::byte> /*pattern*/, uint64_t /*total*/) override { return true; }
};

}  // namespace streak::io
