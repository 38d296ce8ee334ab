#include "frame/frame.hpp"

namespace streak {

Frame make_frame(ByteView plain, Layout layout, const RunList& list) {
  const Runs runs{.size = plain.size(),
                  .head = plain.first(layout.phase),
                  .list = list,
                  .tail = plain.last(layout.tail_size(plain.size()))};
  const bool periodic = list.count() == 1 && std::ranges::equal(runs.head, list.values.last(runs.head.size())) &&
                        std::ranges::equal(runs.tail, list.values.first(runs.tail.size()));
  if (periodic) return Fill{plain.first(layout.width), plain.size()};
  return runs;
}

}  // namespace streak
