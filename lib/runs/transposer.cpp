#include "runs/transposer.hpp"

namespace streak {

uint64_t Transposer::merge_changes() {
  const auto next_row = [&] { return next_change_ < changes_.size() ? changes_[next_change_].row : height_; };
  if (next_row() > row_) return next_row();
  merged_.clear();
  auto old = segments_.begin();
  uint64_t done = 0;
  const auto keep_until = [&](uint64_t column) {
    for (; done < column; done = merged_.back().end) {
      while (old->end <= done) ++old;
      append(merged_, {std::min(old->end, column), old->value});
    }
  };
  for (; next_row() == row_; ++next_change_) {
    const Change& change = changes_[next_change_];
    keep_until(change.column);
    append(merged_, {++done, change.value});
  }
  keep_until(width_);
  std::swap(segments_, merged_);
  return next_row();
}

}  // namespace streak
