#pragma once

#include <memory>
#include <utility>

#include "support/bytes.hpp"

namespace streak {

// Memory that is reused from frame to frame. It is never cleared, so a page costs nothing until it is written.
class Buffer {
 public:
  Buffer() = default;
  // Serves from `preferred`, such as pinned memory, whatever fits there.
  explicit Buffer(std::span<std::byte> preferred) : preferred_{preferred} {}

  // `size` bytes on a cache line's start. They keep what an earlier call's held only if that asked for no less.
  std::span<std::byte> reserve(size_t size);
  // The same, for memory that is written all over or not at all. Only then are huge pages worth clearing.
  std::span<std::byte> reserve_whole(size_t size);

 private:
  struct Free {
    void operator()(std::byte* memory) const noexcept;
    size_t capacity;
    size_t padding;  // Between the allocation and the aligned memory.
  };

  void grow(size_t size);

  std::span<std::byte> preferred_;
  std::unique_ptr<std::byte, Free> owned_{nullptr, Free{0, 0}};
  bool has_huge_pages_ = false;
};

// Hands out one piece of memory from the front.
class BumpAllocator {
 public:
  BumpAllocator(Buffer& buffer, size_t total) : rest_{buffer.reserve(total)} {}
  explicit BumpAllocator(std::span<std::byte> memory) : rest_{memory} {}

  std::span<std::byte> rest() const { return rest_; }
  std::span<std::byte> allocate(size_t size) { return std::exchange(rest_, rest_.subspan(size)).first(size); }

 private:
  std::span<std::byte> rest_;
};

}  // namespace streak
