#include "array/slabs.hpp"

#include "array/box.hpp"

namespace streak::array {

Slabs::Slabs(std::vector<Slice> box, Order order, size_t item_size, uint64_t most_bytes)
    : whole_{std::move(box)},
      slab_{whole_},
      axes_{ArraySpec{.shape = shape_of(whole_), .order = order}.axes_by_speed()},
      unit_{item_size},
      items_{shape_bytes(shape_of(whole_), 1)},
      item_size_{item_size} {
  for (size_t rank = 0; rank < axes_.size() && items_ > 0 && !cut_; ++rank) {
    most_ = std::max<uint64_t>(most_bytes / unit_, 1);
    if (const uint64_t count = whole_[axes_[rank]].count; count <= most_) {
      unit_ *= count;
    } else {
      cut_ = rank;
    }
  }
}

bool Slabs::next() {
  if (done_ == items_) return false;
  uint64_t rest = done_ / (unit_ / item_size_);
  for (size_t rank = cut_.value_or(axes_.size()); rank < axes_.size(); ++rank) {
    const Slice& whole = whole_[axes_[rank]];
    const uint64_t index = std::exchange(rest, rest / whole.count) % whole.count;
    slab_[axes_[rank]] = {whole.start + index * static_cast<uint64_t>(whole.step),
                          rank == cut_ ? std::min(most_, whole.count - index) : 1, whole.step};
  }
  done_ += size() / item_size_;
  return true;
}

}  // namespace streak::array
