#pragma once

#include <deque>

#include "runs/indexed_frame.hpp"

namespace streak::formats {

// A row of tiles, on its way from tiles to rows or back: pieces of one size, which are then read across. A very large
// band is held as runs.
class Band {
 public:
  // `width` is that of a pixel.
  Band(size_t piece_bytes, size_t count, size_t width);

  // Memory for the next piece, which is filled and then kept.
  std::span<std::byte> next_piece();
  void keep_piece();
  size_t size() const { return size_; }
  void clear();

  void read(size_t piece, size_t offset, std::span<std::byte> out) const;

 private:
  size_t piece_bytes_;
  size_t width_;
  bool holds_runs_;
  size_t size_ = 0;
  Buffer buffer_;
  std::span<std::byte> plain_;  // All the pieces, or else the next.
  Buffer runs_;
  std::deque<IndexedFrame> frames_;
};

}  // namespace streak::formats
