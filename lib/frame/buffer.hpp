#pragma once

#include <cstdlib>
#include <memory>
#include <utility>

#include "frame/frame.hpp"

namespace streak {

constexpr size_t round_up(size_t size, size_t unit) { return (size + unit - 1) / unit * unit; }

template <class T>
std::span<T> as_span_of(std::span<std::byte> bytes) {
  return {reinterpret_cast<T*>(bytes.data()), bytes.size() / sizeof(T)};
}

// Memory that is reused from frame to frame. It is never cleared, so a page costs nothing until it is written.
class Buffer {
 public:
  Buffer() = default;
  // Serves from `preferred`, such as pinned memory, whatever fits there.
  explicit Buffer(std::span<std::byte> preferred) : preferred_{preferred} {}

  // `size` bytes on a cache line's start. What an earlier call returned may be lost.
  std::span<std::byte> reserve(size_t size);

  // The same, for memory that is written all over or not at all. Only then are huge pages worth clearing.
  std::span<std::byte> reserve_whole(size_t size);

 private:
  struct Free {
    void operator()(std::byte* memory) const noexcept { std::free(memory); }
  };

  void grow(size_t size);

  std::span<std::byte> preferred_;
  std::unique_ptr<std::byte, Free> owned_;
  size_t capacity_ = 0;
  bool huge_pages_ = false;
};

// Cuts one buffer into several rooms.
class Carver {
 public:
  Carver(Buffer& buffer, size_t total) : rest_{buffer.reserve(total)} {}
  explicit Carver(std::span<std::byte> memory) : rest_{memory} {}

  std::span<std::byte> rest() const { return rest_; }
  std::span<std::byte> cut(size_t size) { return std::exchange(rest_, rest_.subspan(size)).first(size); }

 private:
  std::span<std::byte> rest_;
};

// Room for a RunList, in one buffer.
struct RunRoom {
  RunRoom() = default;
  RunRoom(Buffer& buffer, size_t item_width, size_t capacity);
  // For as many runs as `memory` holds.
  RunRoom(std::span<std::byte> memory, size_t item_width);

  RunList first(size_t count) const { return {width, values.first(count * width), lengths.first(count)}; }
  RunRoom up_to(size_t run) const;
  // The room that is left after `run` runs.
  RunRoom from(size_t run) const;

  size_t width = 1;
  std::span<std::byte> values;
  std::span<uint32_t> lengths;
};

}  // namespace streak
