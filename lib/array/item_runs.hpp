// An array's items as runs, however its frames were cut and coded.
#pragma once

#include "array/stored_array.hpp"
#include "codec/palette.hpp"
#include "spec/scalar.hpp"
#include "spec/values.hpp"

namespace streak::array {

// Some items in the stored order. Neighbouring runs may be equal.
struct ItemRuns {
  uint64_t length(size_t run) const { return list.lengths[run] * repeats; }

  uint64_t first;        // The number of the first item.
  RunList list;          // At the dtype's size, which may pass `max_width`.
  uint64_t repeats = 1;  // Only a list of one run has more.
};

using VisitRuns = std::function<void(const ItemRuns&)>;

// Takes frames in order. Their own runs serve wherever they are of whole items; other frames are expanded and searched.
class ItemRunFinder {
 public:
  explicit ItemRunFinder(const StoredArray& array, uint64_t first_item = 0);

  // In the plain bytes, of the next that it needs.
  uint64_t position() const { return position_; }
  bool is_done() const { return position_ == end_; }
  // Visits the items that end in this frame, which starts at `position` or before.
  void add(const Frame& frame, uint64_t offset, const VisitRuns& visit);

 private:
  uint64_t next_item() const { return (position_ - start_) / width_; }
  void add_part_of_item(const Frame& frame, uint64_t offset, size_t size, const VisitRuns& visit);
  void add_whole_items(const Frame& frame, uint64_t offset, uint64_t size, const VisitRuns& visit);
  RunList find_runs(ByteView items);

  size_t width_;
  uint64_t start_;
  uint64_t end_;
  uint64_t position_;
  uint64_t max_output_;
  ItemBuffer item_{};  // One that two frames share.
  Buffer items_;
  Buffer runs_;
};

// Checks all of the input, and unpacks it on all threads. One at a time visits the runs, in order.
void visit_all_runs(const StoredArray& array, const VisitRuns& visit);

// Runs by small numbers that stand for their values, so that a value is looked at once.
class ValueNumbering {
 public:
  // The header must outlive it.
  explicit ValueNumbering(const ArraySpec& header) : header_{&header} {}

  // Each run's label. It lasts until the next call.
  std::span<const codec::Label> label(const RunList& list);
  // The same with their ends, unless the items are wider than `max_width`.
  const std::optional<codec::LabelledRuns>& runs() const { return runs_; }
  size_t count() const { return palette_.size() / header_->dtype.size(); }
  ByteView item(size_t label) const { return palette_.subspan(label * header_->dtype.size(), header_->dtype.size()); }
  // Several labels may have the same.
  Scalar value(size_t label) const { return value_of(*header_, item(label).data()); }

 private:
  const ArraySpec* header_;
  codec::Workspace workspace_;
  ByteView palette_;
  std::optional<codec::LabelledRuns> runs_;
};

}  // namespace streak::array
