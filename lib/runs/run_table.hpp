// Runs in memory: all of an array's, or one row's at a time.
#pragma once

#include "runs/item_cursor.hpp"

namespace streak {

// No run is empty, and no two neighbours are equal.
struct RunTable {
  size_t count() const { return ends.size(); }
  uint64_t items() const { return ends.empty() ? 0 : ends.back(); }
  ByteView value(size_t run) const { return ByteView{values}.subspan(run * width, width); }
  uint64_t length(size_t run) const { return ends[run] - (run == 0 ? 0 : ends[run - 1]); }

  // Each goes after those so far.
  void add(ByteView item, uint64_t length);
  void add(const ItemRuns& runs);

  size_t width = 1;
  std::vector<std::byte> values = {};
  std::vector<uint64_t> ends = {};  // For each run, the number of items up to its end.
};

// Both at the width of `spec.value_size()`.
RunTable read_table(RunSource& source);
RunSourcePtr source_of(ArraySpec spec, RunTable table);

// Gives a source's runs, cut at the ends of rows. The source must outlive it.
class RowCursor {
 public:
  explicit RowCursor(RunSource& source) : source_{&source}, items_{source.spec.value_size()} {}

  bool is_at_end();
  // The next `length` values: a row, or as well a slice. Throws if the source ends first. They last until the next
  // call.
  const RunTable& next(uint64_t length);
  // The same, but only as many as one frame holds, so that memory is bounded.
  const RunTable& next_part(uint64_t length);

 private:
  void take(uint64_t length);

  RunSource* source_;
  ItemCursor items_;
  ItemRuns held_;
  size_t run_ = 0;
  uint64_t taken_ = 0;  // Of that run.
  RunTable row_{source_->spec.value_size()};
};

}  // namespace streak
