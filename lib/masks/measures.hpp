// The area and the box of a mask, from COCO's counts.
#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <span>

namespace streak {

// Calls visit(start, end) for each set run that is not empty.
template <class Count, class Visit>
void for_each_set_run(std::span<const Count> counts, const Visit& visit) {
  Count end = 0;
  for (std::size_t run = 1; run < counts.size(); run += 2) {
    end += counts[run - 1] + counts[run];
    if (counts[run] > 0) visit(end - counts[run], end);
  }
}

template <class Count>
struct CocoMeasures {
  CocoMeasures(std::span<const Count> counts, Count height) {
    for_each_set_run(counts, [&](Count start, Count end) {
      const Count column = start / height;
      const Count row = start % height;
      const bool wraps = end - start > height - row;
      area += static_cast<int64_t>(end - start);
      left = std::min(left, column);
      right = (wraps ? (end - 1) / height : column) + 1;
      top = wraps ? 0 : std::min(top, row);
      bottom = wraps ? height : std::max(bottom, row + end - start);
    });
    if (area == 0) left = top = 0;
  }

  bool meets(const CocoMeasures& other) const {
    return std::max(left, other.left) < std::min(right, other.right) &&
           std::max(top, other.top) < std::min(bottom, other.bottom);
  }

  int64_t area = 0;
  Count left = std::numeric_limits<Count>::max();
  Count top = std::numeric_limits<Count>::max();
  Count right = 0;  // One past the last, as is the bottom.
  Count bottom = 0;
};

}  // namespace streak
