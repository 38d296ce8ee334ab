#include "array/statistics.hpp"

#include "array/ops/radix_sort.hpp"
#include "array/ops/words.hpp"
#include "array/value_numbering.hpp"
#include "runs/item_cursor.hpp"
#include "runs/items.hpp"
#include "support/error.hpp"

namespace streak::array {
namespace {

// Calls visit(row, is_new) for each item in the order of their values. `is_new` is false if the last one is equal.
template <class Visit>
void in_sorted_order(ByteView items, Dtype dtype, const Visit& visit) {
  const size_t count = items.size() / dtype.size();
  check_list_count(count);
  Buffer memory;
  BumpAllocator lists{memory.reserve_whole(count * (sizeof(uint64_t) + sizeof(uint32_t)))};
  const auto keys = as_span_of<uint64_t>(lists.allocate(count * sizeof(uint64_t)));
  const auto rows = as_span_of<uint32_t>(lists.rest());
  std::iota(rows.begin(), rows.end(), 0);
  if (fits_word(dtype)) {
    by_item_type(dtype, [&]<class Item>(Item, auto is_word) {
      for (size_t row = 0; row < count; ++row) {
        const auto item = load_word<Item>(&items[row * sizeof(Item)]);
        keys[row] = is_word ? item : sort_key(canonical(word_of_item(item, dtype), dtype), dtype);
      }
    });
    radix_sort(keys, rows);
    for (size_t at = 0; at < count; ++at) visit(rows[at], at == 0 || keys[at] != keys[at - 1]);
    return;
  }
  const auto value = [&](uint32_t row) { return to_scalar(dtype, &items[row * dtype.size()]); };
  std::ranges::sort(rows, ScalarLess{}, value);
  for (size_t at = 0; at < count; ++at) visit(rows[at], at == 0 || !are_equal(value(rows[at]), value(rows[at - 1])));
}

// Each list of runs adds a row for each of its own labels, which are few, so that their totals stay in the cache. The
// rows of one value are joined whenever all of them have grown to twice the size.
class Counter {
 public:
  Counter(const ArraySpec& spec, Detail detail)
      : spec_{&spec}, position_{spec}, labels_{spec}, axes_{detail == Detail::extents ? position_.axis_count() : 0} {}

  void add(const ItemRuns& runs) {
    const auto labels = labels_.label(runs.list);
    const size_t first = totals_.counts.size();
    const ByteView values = labels_.values();
    items_.insert(items_.end(), values.begin(), values.end());
    totals_.resize(first + labels_.count(), axes_);
    // Locals, which no store to the totals can change.
    const ItemRuns own = runs;
    uint64_t* const counts = totals_.counts.data() + first;
    for (size_t run = 0; run < labels.size(); ++run) counts[labels[run]] += own.length(run);
    if (const size_t axes = axes_; axes > 0) {
      Extent* const extents = totals_.extents.data() + first * axes;
      Position position = position_;
      for (size_t run = 0; run < labels.size(); ++run) position.add_run(own.length(run), extents + labels[run] * axes);
      position_ = position;
    }
    constexpr size_t least_bytes_to_join = 16 * MiB;
    const size_t row_size = dtype_.size() + sizeof(uint64_t) + axes_ * sizeof(Extent);
    if (totals_.counts.size() > std::max(2 * joined_rows_, least_bytes_to_join / row_size)) join();
  }

  LabelTable finish() {
    join();
    make_canonical(dtype_, items_);
    return {value_spec(*spec_), std::move(items_), std::move(totals_)};
  }

 private:
  void join() {
    const size_t width = dtype_.size();
    std::vector<std::byte> items(items_.size());
    LabelTotals totals;
    totals.resize(totals_.counts.size(), axes_);
    size_t rows = 0;
    in_sorted_order(items_, dtype_, [&](size_t row, bool is_new) {
      rows += is_new ? 1 : 0;
      copy_item(&items_[row * width], width, &items[(rows - 1) * width]);
      totals.counts[rows - 1] += totals_.counts[row];
      for (size_t axis = 0; axis < axes_; ++axis)
        totals.extents[(rows - 1) * axes_ + axis].add(totals_.extents[row * axes_ + axis]);
    });
    items.resize(rows * width);
    totals.resize(rows, axes_);
    items_ = std::move(items);
    totals_ = std::move(totals);
    joined_rows_ = rows;
  }

  const ArraySpec* spec_;
  Dtype dtype_ = value_dtype(*spec_);
  Position position_;
  ValueNumbering labels_;
  size_t axes_;  // Of the extents.
  std::vector<std::byte> items_;
  LabelTotals totals_;
  size_t joined_rows_ = 0;
};

}  // namespace

LabelTable::LabelTable(const ArraySpec& spec, std::vector<std::byte> sorted_items, LabelTotals totals)
    : dtype{spec.dtype}, items{std::move(sorted_items)}, counts{std::move(totals.counts)} {
  // Many arrays may keep their tables, and the rows before the last join may have been far more.
  if (counts.capacity() > 2 * counts.size()) {
    counts.shrink_to_fit();
    items.shrink_to_fit();
  }
  if (totals.extents.empty()) return;
  const size_t axes = spec.shape.size();
  centroids.reserve(counts.size() * axes);
  bounding_boxes.reserve(2 * counts.size() * axes);
  for (size_t label = 0; label < counts.size(); ++label) {
    for (size_t axis = 0; axis < axes; ++axis) {
      const Extent& extent = totals.extents[label * axes + (spec.order == Order::c ? axes - 1 - axis : axis)];
      centroids.push_back(extent.twice_sum / 2 / static_cast<double>(counts[label]));
      bounding_boxes.push_back(extent.start);
      bounding_boxes.push_back(extent.stop);
    }
  }
}

const LabelTable& Statistics::table(Detail detail) {
  if (const LabelTable* table = with_extents_.if_made()) return *table;
  const LabelTable* counted = with_counts_.if_made();
  // A GPU finds the extents in any case.
  if (counted != nullptr && !counted->centroids.empty()) return *counted;
  return (detail == Detail::counts ? with_counts_ : with_extents_).get([&] { return count_(detail); });
}

const std::vector<Scalar>& Statistics::labels() {
  return labels_.get([&] {
    const LabelTable& counted = table(Detail::counts);
    std::vector<Scalar> labels;
    labels.reserve(counted.counts.size());
    for (size_t at = 0; at < counted.items.size(); at += counted.dtype.size())
      labels.push_back(to_scalar(counted.dtype, &counted.items[at]));
    return labels;
  });
}

size_t Statistics::rank_to_locate(const ArraySpec& spec, Scalar label, uint64_t k) {
  const std::vector<Scalar>& all = labels();
  Scalar value = as_stored(value_dtype(spec), label).value_or(label);
  if (spec.tolerance > 0) {
    const auto named =
        std::ranges::find_if(all, [&, name = value](Scalar each) { return is_named_by(spec, each, name); });
    if (named != all.end()) value = *named;
  }
  const auto [first, last] = std::ranges::equal_range(all, value, ScalarLess{});
  const auto rank = static_cast<size_t>(first - all.begin());
  if (const uint64_t count = first == last ? 0 : table(Detail::counts).counts[rank]; k >= count) {
    fail(ErrorCode::invalid_argument, "the label {} has {} items, so none is number {}", to_text(label), count, k);
  }
  return rank;
}

LabelTable count_labels(const StoredArray& array, Detail detail) {
  Counter counter{array.spec, detail};
  array.for_each_list([&](const ItemRuns& runs) { counter.add(runs); });
  return counter.finish();
}

}  // namespace streak::array
