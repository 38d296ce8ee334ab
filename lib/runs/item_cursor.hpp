// Whole items, and their runs, from frames that were cut and coded at any width.
#pragma once

#include "runs/stream.hpp"
#include "spec/scalar.hpp"

namespace streak {

// Neighbouring runs may be equal.
struct ItemRuns {
  uint64_t length(size_t run) const { return list.lengths[run] * repeats; }

  RunList list;          // Its width may pass `max_width`.
  uint64_t repeats = 1;  // Only a list of one run has more.
};

// A frame's own runs serve wherever they are of whole items. Other frames are expanded, piece by piece.
class ItemCursor {
 public:
  // A fill whose pattern is no item takes time by its size, so one over `max_expanded` bytes is refused.
  explicit ItemCursor(size_t width, uint64_t max_expanded = UINT64_MAX) : width_{width}, max_expanded_{max_expanded} {}

  // Once the frame before has given all that it has. Only its bytes from `first` up to `end` count.
  void start(const Frame& frame, uint64_t first = 0, uint64_t end = UINT64_MAX);
  // These give nothing at the frame's end, and what they give lasts until the next call. The first gives Bytes, a Fill
  // of one item, or Runs of items. The second searches the bytes for runs.
  std::optional<Frame> next_items();
  std::optional<ItemRuns> next_runs();
  // After the last frame. Throws if that has ended inside an item.
  void finish() const;

 private:
  RunList find_runs(ByteView items);

  size_t width_;
  uint64_t max_expanded_;
  Frame frame_;
  uint64_t position_ = 0;
  uint64_t size_ = 0;
  ItemBuffer item_{};  // One that two frames share.
  size_t held_ = 0;
  Buffer items_;
  Buffer runs_;
};

// Gives a source's items to a FrameBuilder of that width, a piece at a time. The source must outlive it.
class SourceCopier {
 public:
  SourceCopier(RunSource& source, size_t width) : source_{&source}, items_{width} {}

  // False at the end.
  bool add_more(FrameBuilder& out);

 private:
  RunSource* source_;
  ItemCursor items_;
};

void for_each_list(RunSource& source, size_t width, const std::function<void(const ItemRuns&)>& visit,
                   uint64_t max_expanded = UINT64_MAX);

// Calls `visit(value, count)` for each run of `width` bytes. No two neighbours are equal.
template <class Visit>
void for_each_run(RunSource& source, size_t width, const Visit& visit) {
  ItemBuffer last{};
  uint64_t count = 0;
  for_each_list(source, width, [&](const ItemRuns& runs) {
    const std::byte* open = last.data();
    for (size_t run = 0; run < runs.list.count(); ++run) {
      const std::byte* value = &runs.list.values[run * width];
      const bool differs = value[0] != open[0] || !std::equal(value + 1, value + width, open + 1);
      if (differs && count > 0) visit(ByteView{open, width}, std::exchange(count, 0));
      open = value;
      count += runs.length(run);
    }
    std::copy_n(open, width, last.begin());
  });
  if (count > 0) visit(ByteView{last}.first(width), count);
}

}  // namespace streak
