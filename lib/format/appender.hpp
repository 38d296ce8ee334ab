#pragma once

#include <algorithm>
#include <concepts>
#include <stdexcept>

#include "frame/limits.hpp"

namespace streak::format {

// The mirror of Cursor: fills a room from the front. The caller makes the room large enough.
class Appender {
 public:
  static constexpr size_t max_varint_bytes = 4;

  explicit Appender(std::span<std::byte> room) : room_{room} {}

  ByteView written() const { return room_.first(size_); }

  void bytes(ByteView bytes) {
    if (bytes.size() > room_.size() - size_) throw std::length_error{"a packing buffer is too small"};
    std::ranges::copy(bytes, room_.subspan(size_).begin());
    size_ += bytes.size();
  }

  template <std::unsigned_integral T>
  void little_endian(T value) {
    bytes(std::as_bytes(std::span<const T, 1>{&value, 1}));
  }

  void varint(uint32_t value) {
    for (; value >= 0x80; value >>= 7) little_endian(static_cast<uint8_t>(value | 0x80));
    little_endian(static_cast<uint8_t>(value));
  }

 private:
  std::span<std::byte> room_;
  size_t size_ = 0;
};

}  // namespace streak::format
