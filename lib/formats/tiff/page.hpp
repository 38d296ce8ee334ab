// The pixels of a TIFF page, and how its rows become an array's items.
#pragma once

#include "spec/array_spec.hpp"

namespace streak::formats {

// Each is held whole.
inline constexpr uint64_t max_tiff_row_bytes = 64 * MiB;
inline constexpr uint64_t max_tiff_tile_bytes = 256 * MiB;

struct Page {
  bool operator==(const Page&) const = default;

  // With the samples first if it is planar, and else last.
  Shape shape() const;
  uint64_t planes() const { return is_planar ? samples : 1; }
  // These are for some pixels of a row, in one plane.
  uint64_t samples_in(uint64_t pixels) const { return pixels * (is_planar ? 1 : samples); }
  uint64_t stored_bytes(uint64_t pixels) const { return divide_up(samples_in(pixels) * bits, 8); }
  uint64_t item_bytes(uint64_t pixels) const { return samples_in(pixels) * dtype.size(); }
  bool is_packed() const { return bits != 8 * dtype.size(); }

  // If it is packed: from and to a row as libtiff has it. `items` says how many there are.
  void unpack(ByteView stored, std::span<std::byte> items) const;
  void pack(ByteView items, std::span<std::byte> stored) const;

  uint32_t rows = 0;
  uint32_t columns = 0;
  uint16_t samples = 1;
  uint16_t bits = 8;
  Dtype dtype = {};  // The smallest that holds them.
  bool is_planar = false;
};

}  // namespace streak::formats
