#pragma once

#include "spec/array_spec.hpp"

namespace streak::array {

// Cuts a box into parts that follow each other in an order, each of as many whole axes as fit a size.
class Slabs {
 public:
  Slabs(std::vector<Slice> box, Order order, size_t item_size, uint64_t most_bytes);

  // Moves to the first, or the next. False after the last.
  bool next();
  const std::vector<Slice>& box() const { return slab_; }
  uint64_t size() const { return cut_ ? slab_[axes_[*cut_]].count * unit_ : unit_; }  // In bytes.

 private:
  std::vector<Slice> whole_;
  std::vector<Slice> slab_;
  std::vector<size_t> axes_;   // The fastest first.
  std::optional<size_t> cut_;  // The first of those that a slab does not take whole.
  uint64_t unit_;              // The size of one index of it.
  uint64_t most_ = 1;          // Of those, in a slab.
  uint64_t done_ = 0;          // In items.
  uint64_t items_;
  size_t item_size_;
};

}  // namespace streak::array
