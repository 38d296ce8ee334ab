// A Frame is all that passes between an engine and a format. It owns no large memory: it views its maker's buffers.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <variant>

#include "frame/fill.hpp"
#include "frame/limits.hpp"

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
  size_t items_size(size_t plain_size) const { return (plain_size - phase) / width * width; }
  size_t tail_size(size_t plain_size) const { return (plain_size - phase) % width; }
};

// What engines make and take: each value, `width` bytes long, stands for its length's worth of items.
struct RunList {
  size_t width = 1;
  ByteView values;
  std::span<const uint32_t> lengths;

  size_t count() const { return lengths.size(); }
  ByteView value(size_t run) const { return values.subspan(run * width, width); }
  RunList middle(size_t size) const {
    const size_t first = (count() - size) / 2;
    return {width, values.subspan(first * width, size * width), lengths.subspan(first, size)};
  }
};

struct Runs {
  size_t size = 0;  // In bytes, with the head and the tail.
  ByteView head;    // Less than an item, before the first run.
  RunList list;
  ByteView tail;          // Less than an item, after the last run.
  size_t stride = 0;      // Items per row, if the items are known to form rows.
  size_t slice_rows = 0;  // Rows per slice, likewise.

  Layout layout() const { return {.width = list.width, .phase = head.size()}; }
};

// Data without useful runs.
struct Bytes {
  ByteView plain;
};

using Frame = std::variant<Fill, Runs, Bytes>;

// Runs may take as much memory as the bytes that they stand for. A frame with more is dense, and stays Bytes.
constexpr size_t run_capacity(size_t plain_size, size_t width) {
  return std::max<size_t>(1, plain_size / (width + sizeof(uint32_t)));
}

// A Fill if the runs amount to one.
Frame simplified(const Runs& runs);

}  // namespace streak
