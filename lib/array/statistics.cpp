#include "array/statistics.hpp"

#include <map>

#include "array/value_numbering.hpp"
#include "runs/item_cursor.hpp"
#include "support/error.hpp"

namespace streak::array {
namespace {

class Counter {
 public:
  explicit Counter(const ArraySpec& spec) : spec_{&spec}, position_{spec}, labels_{spec} {}

  // A list's own labels are few, so its totals stay in the cache.
  void add(const ItemRuns& runs) {
    const size_t axes = position_.axis_count();
    const auto labels = labels_.label(runs.list);
    own_.resize(0, axes);
    own_.resize(labels_.count(), axes);
    Position position = position_;  // A local, which no store to the totals can change.
    for (size_t run = 0; run < labels.size(); ++run) {
      own_.counts[labels[run]] += runs.length(run);
      position.add_run(runs.length(run), &own_.extents[labels[run] * axes]);
    }
    position_ = position;
    for (size_t label = 0; label < labels_.count(); ++label) {
      const size_t number = numbers_.try_emplace(labels_.value(label), numbers_.size()).first->second;
      all_.resize(numbers_.size(), axes);
      checkpoints_.push_back({number, all_.counts[number], items_});
      all_.counts[number] += own_.counts[label];
      for (size_t axis = 0; axis < axes; ++axis)
        all_.extents[number * axes + axis].add(own_.extents[label * axes + axis]);
    }
    items_ = std::accumulate(own_.counts.begin(), own_.counts.end(), items_);
  }

  Statistics finish() {
    Statistics sorted;
    std::vector<size_t> ranks(numbers_.size());
    for (const auto& [value, number] : numbers_) {
      ranks[number] = sorted.labels.size();
      sorted.add(*spec_, value, all_, number);
    }
    using Checkpoint = Statistics::Checkpoint;
    for (Checkpoint& checkpoint : checkpoints_) checkpoint.label = ranks[checkpoint.label];
    std::ranges::sort(checkpoints_, {},
                      [](const Checkpoint& each) { return std::pair{each.label, each.count_before}; });
    // Where a list has one value under several labels, only the first count is that before the list.
    const auto place = [](const Checkpoint& checkpoint) { return std::pair{checkpoint.label, checkpoint.item}; };
    checkpoints_.erase(std::ranges::unique(checkpoints_, {}, place).begin(), checkpoints_.end());
    sorted.checkpoints = std::move(checkpoints_);
    return sorted;
  }

 private:
  const ArraySpec* spec_;
  Position position_;
  ValueNumbering labels_;
  uint64_t items_ = 0;  // So far.
  LabelTotals own_;
  LabelTotals all_;
  std::map<Scalar, size_t, ScalarLess> numbers_;  // In `all_`.
  std::vector<Statistics::Checkpoint> checkpoints_;
};

// The number of the item that has this value, once so many others with it are passed.
uint64_t find_item(const StoredArray& array, uint64_t item, Scalar value, uint64_t to_pass) {
  const size_t width = array.spec.dtype.size();
  ValueNumbering labels{array.spec};
  std::vector<uint8_t> matches;
  ItemCursor cursor{width, array.options().max_output};
  for (uint64_t offset = array.spec.header_size + item * width;
       offset < array.spec.header_size + array.spec.items_size();) {
    const auto frame = array.frame_at(offset);
    for (cursor.start(frame->frame(), offset - frame->offset()); const auto runs = cursor.next_runs();) {
      const auto labelled = labels.label(runs->list);
      matches.resize(labels.count());
      for (size_t label = 0; label < labels.count(); ++label)
        matches[label] = are_equal(labels.value(label), value) ? 1 : 0;
      for (size_t run = 0; run < labelled.size(); item += runs->length(run++)) {
        const uint64_t matching = matches[labelled[run]] * runs->length(run);
        if (to_pass < matching) return item + to_pass;
        to_pass -= matching;
      }
    }
    offset = frame->end();
  }
  fail(ErrorCode::corrupt, "the file has changed since its labels were counted");
}

}  // namespace

void Statistics::add(const ArraySpec& spec, Scalar value, const LabelTotals& totals, size_t number) {
  labels.push_back(value);
  counts.push_back(totals.counts[number]);
  const size_t axes = spec.shape.size();
  for (size_t axis = 0; axis < axes; ++axis) {
    const Extent& extent = totals.extents[number * axes + (spec.order == Order::c ? axes - 1 - axis : axis)];
    centroids.push_back(extent.twice_sum / 2 / static_cast<double>(counts.back()));
    bounding_boxes.insert(bounding_boxes.end(), {extent.start, extent.stop});
  }
}

size_t Statistics::rank_to_locate(const ArraySpec& spec, Scalar label, uint64_t k) const {
  Scalar value = as_stored(value_dtype(spec), label).value_or(label);
  if (spec.tolerance > 0) {
    const auto named =
        std::ranges::find_if(labels, [&, name = value](Scalar each) { return is_named_by(spec, each, name); });
    if (named != labels.end()) value = *named;
  }
  const auto [first, last] = std::ranges::equal_range(labels, value, ScalarLess{});
  const auto rank = static_cast<size_t>(first - labels.begin());
  if (const uint64_t count = first == last ? 0 : counts[rank]; k >= count) {
    fail(ErrorCode::invalid_argument, "the label {} has {} items, so none is number {}", to_text(label), count, k);
  }
  return rank;
}

std::vector<uint64_t> indices_of(const ArraySpec& spec, uint64_t item) {
  std::vector<uint64_t> indices(spec.shape.size());
  for (const size_t axis : spec.axes_by_speed())
    indices[axis] = std::exchange(item, item / spec.shape[axis]) % spec.shape[axis];
  return indices;
}

Statistics compute_statistics(const StoredArray& array) {
  Counter counter{array.spec};
  pipeline::Pass pass{array.pass_options()};
  for_each_list(
      *array.items(pass), array.spec.dtype.size(), [&](const ItemRuns& runs) { counter.add(runs); },
      array.options().max_output);
  return counter.finish();
}

std::vector<uint64_t> locate(const StoredArray& array, const Statistics& statistics, Scalar label, uint64_t k) {
  const size_t rank = statistics.rank_to_locate(array.spec, label, k);
  const auto order = [](const Statistics::Checkpoint& each) { return std::pair{each.label, each.count_before}; };
  const auto& from = *std::prev(std::ranges::upper_bound(statistics.checkpoints, std::pair{rank, k}, {}, order));
  return indices_of(array.spec, find_item(array, from.item, statistics.labels[rank], k - from.count_before));
}

}  // namespace streak::array
