#pragma once

#include "masks/counts.hpp"

namespace streak::formats {

// Turns a mask's runs down the columns into runs along the rows, in time by the runs and not by the pixels.
//
// From each run's start on, the mask is inverted. If that start is at column x and row y, then in the rows from y on
// the inversion begins at x, and in those above at x + 1. So each start gives every row one edge, which moves once, and
// two edges in one place cancel.
class Transposer {
 public:
  Transposer(std::span<const uint64_t> counts, uint64_t height, uint64_t width);

  bool is_done() const { return row_ == height_; }

  // Calls `put(set, count)` for the next row's runs, or once for many rows of one value. A count may be 0.
  template <class Put>
  void next(const Put& put) {
    const uint64_t next_move = move_edges();
    if (edges_.empty() || edges_.back() == 0) {
      put(!edges_.empty(), (next_move - row_) * width_);
      row_ = next_move;
      return;
    }
    uint64_t from = 0;
    bool set = false;
    for (const uint32_t edge : edges_) {
      put(set, edge - from);
      from = edge;
      set = !set;
    }
    put(set, width_ - from);
    ++row_;
  }

 private:
  // Brings the edges to this row, and returns the next row in which one moves.
  uint64_t move_edges();
  void toggle_last(std::vector<uint32_t>& edges, uint64_t column) const;

  uint64_t height_;
  uint64_t width_;
  uint64_t row_ = 0;
  std::vector<uint64_t> moves_;  // Row, then column, in 32 bits each. The next is the last.
  std::vector<uint32_t> edges_;
  std::vector<uint32_t> changes_;
  std::vector<uint32_t> merged_;
};

}  // namespace streak::formats
