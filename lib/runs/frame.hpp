// A frame's content, before it is packed and after it is unpacked. It owns no large memory: it views its maker's
// buffers.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <variant>

#include "support/buffer.hpp"
#include "support/limits.hpp"

namespace streak {

// How bytes divide into items.
struct Layout {
  size_t width = 1;
  size_t phase = 0;  // Bytes before the first whole item; less than `width`.

  bool operator==(const Layout&) const = default;

  template <class Byte>
  std::span<Byte> items(std::span<Byte> plain) const {
    return plain.subspan(phase, items_size(plain.size()));
  }
  constexpr size_t items_size(size_t plain_size) const { return (plain_size - phase) / width * width; }
  constexpr size_t tail_size(size_t plain_size) const { return (plain_size - phase) % width; }
};

// What engines make and take: each value, `width` bytes long, stands for its length's worth of items.
struct RunList {
  size_t width = 1;
  ByteView values;
  std::span<const uint32_t> lengths;

  size_t count() const { return lengths.size(); }
  ByteView value(size_t run) const { return values.subspan(run * width, width); }
  RunList part(size_t first, size_t size) const {
    return {width, values.subspan(first * width, size * width), lengths.subspan(first, size)};
  }
  RunList middle(size_t size) const { return part((count() - size) / 2, size); }
};

// Memory for a RunList.
struct RunStorage {
  RunStorage() = default;
  RunStorage(Buffer& buffer, size_t item_width, size_t capacity);
  // For as many runs as `memory` holds.
  RunStorage(std::span<std::byte> memory, size_t item_width);

  RunList first(size_t count) const { return {width, values.first(count * width), lengths.first(count)}; }
  RunStorage from(size_t run) const;

  size_t width = 1;
  std::span<std::byte> values;
  std::span<uint32_t> lengths;
};

enum class Certainty : uint8_t { doubtful, sure, given };

struct Runs {
  size_t size = 0;  // In bytes, with the head and the tail.
  ByteView head;    // Less than an item, before the first run.
  RunList list;
  ByteView tail;          // Less than an item, after the last run.
  size_t stride = 0;      // Items per row, if the items are known to form rows.
  size_t slice_rows = 0;  // Rows per slice, likewise.
  Certainty stride_certainty = Certainty::given;

  Layout layout() const { return {.width = list.width, .phase = head.size()}; }
  // The middle `count` runs, without a stride.
  Runs middle(size_t count) const;
};

// A pattern of up to `max_width` bytes, repeated, and cut off after `size` bytes.
class Fill {
 public:
  // Keeps the shortest period of `pattern`, so that equal data makes equal fills at any width.
  Fill(ByteView pattern, uint64_t size);

  ByteView pattern() const { return ByteView{pattern_}.first(width_); }
  uint64_t size() const { return size_; }

  Fill part(uint64_t start, uint64_t size) const;

  // Grows by `next` if that carries on the same pattern.
  bool absorb(const Fill& next);

 private:
  std::array<std::byte, max_width> pattern_{};
  size_t width_ = 1;
  uint64_t size_;
};

// Covers `out` with `pattern`, of which the last copy may be cut short.
void repeat_into(std::span<std::byte> out, ByteView pattern);

// Data without useful runs.
struct Bytes {
  ByteView plain;
};

using Frame = std::variant<Bytes, Fill, Runs>;

uint64_t plain_size(const Frame& frame);

// Runs may take as much memory as the bytes that they stand for. A frame with more is dense, and stays Bytes.
constexpr size_t run_capacity(size_t plain_size, size_t width) {
  return std::max<size_t>(1, plain_size / (width + sizeof(uint32_t)));
}

// A Fill if the runs amount to one.
Frame simplified(const Runs& runs);

}  // namespace streak
