#include "frame/frame.hpp"

namespace streak {

Frame simplified(const Runs& runs) {
  const ByteView value = runs.list.value(0);
  const bool periodic = runs.list.count() == 1 && std::ranges::equal(runs.head, value.last(runs.head.size())) &&
                        std::ranges::equal(runs.tail, value.first(runs.tail.size()));
  if (!periodic) return runs;
  std::array<std::byte, max_width> pattern{};
  std::ranges::rotate_copy(value, value.last(runs.head.size()).begin(), pattern.begin());
  return Fill{ByteView{pattern}.first(value.size()), runs.size};
}

}  // namespace streak
