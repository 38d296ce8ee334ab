#include "array/statistics.hpp"

#include <map>

#include "array/value_numbering.hpp"
#include "runs/item_cursor.hpp"
#include "support/error.hpp"

namespace streak::array {
namespace {

// A label's items along one axis.
struct Extent {
  void add(const Extent& other) {
    start = std::min(start, other.start);
    stop = std::max(stop, other.stop);
    twice_sum += other.twice_sum;
  }

  uint64_t start = UINT64_MAX;
  uint64_t stop = 0;
  double twice_sum = 0;  // Of their indices. It is exact up to 2^53, and cannot overflow.
};

// Of each label. Axes are in the stored order, the fastest first.
struct LabelTotals {
  void resize(size_t labels, size_t axes) {
    counts.resize(labels);
    extents.resize(labels * axes);
  }

  std::vector<uint64_t> counts;
  std::vector<Extent> extents;
};

// Moves through the array by runs, and cuts each into boxes: a part of a row, whole rows, whole slices, and so on.
class Position {
 public:
  // An array without axes is walked as one of a single item.
  explicit Position(const ArraySpec& spec) : axis_count_{std::max<size_t>(spec.shape.size(), 1)} {
    lengths_.fill(1);
    std::ranges::transform(spec.axes_by_speed(), lengths_.begin(), [&](size_t axis) { return spec.shape[axis]; });
    for (size_t axis = 0; axis < max_axes; ++axis) strides_[axis + 1] = strides_[axis] * lengths_[axis];
  }

  size_t axis_count() const { return axis_count_; }

  void add_run(uint64_t length, Extent* extents) {
    if (length < lengths_[0] - index_[0]) [[likely]] {
      add_box(0, length, extents);
      index_[0] += length;
      return;
    }
    while (length > 0) {
      size_t axis = 0;
      while (axis + 1 < axis_count_ && index_[axis] == 0 && length >= strides_[axis + 1]) ++axis;
      const uint64_t steps = std::min(lengths_[axis] - index_[axis], axis == 0 ? length : length / strides_[axis]);
      add_box(axis, steps, extents);
      length -= steps * strides_[axis];
      for (index_[axis] += steps; axis + 1 < axis_count_ && index_[axis] == lengths_[axis]; ++index_[++axis])
        index_[axis] = 0;
    }
  }

 private:
  // It takes so many steps along one axis, and all of the faster ones.
  void add_box(size_t along, uint64_t steps, Extent* extents) const {
    const auto items = static_cast<double>(static_cast<int64_t>(steps * strides_[along]));
    const auto add = [&](size_t axis, uint64_t count) {
      const auto start = static_cast<double>(static_cast<int64_t>(index_[axis]));
      const auto span = static_cast<double>(static_cast<int64_t>(count - 1));
      extents[axis].add({index_[axis], index_[axis] + count, items * (2 * start + span)});
    };
    for (size_t axis = 0; axis < along; ++axis) add(axis, lengths_[axis]);
    add(along, steps);
    for (size_t axis = along + 1; axis < axis_count_; ++axis) add(axis, 1);
  }

  size_t axis_count_;
  std::array<uint64_t, max_axes> lengths_{};
  std::array<uint64_t, max_axes + 1> strides_{1};
  std::array<uint64_t, max_axes> index_{};
};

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
    const std::vector<size_t> axes = spec_->axes_by_speed();  // It is its own inverse.
    std::vector<size_t> ranks(numbers_.size());
    for (const auto& [value, number] : numbers_) {
      ranks[number] = sorted.labels.size();
      sorted.labels.push_back(value);
      sorted.counts.push_back(all_.counts[number]);
      for (const size_t axis : axes) {
        const Extent& extent = all_.extents[number * axes.size() + axis];
        sorted.centroids.push_back(extent.twice_sum / 2 / static_cast<double>(all_.counts[number]));
        sorted.bounding_boxes.insert(sorted.bounding_boxes.end(), {extent.start, extent.stop});
      }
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
  ItemCursor cursor{width, array.input->options().max_output};
  for (uint64_t offset = array.spec.header_size + item * width; offset < array.input->plain_size();) {
    const auto frame = array.input->frame_at(offset);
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

Statistics compute_statistics(const StoredArray& array) {
  Counter counter{array.spec};
  pipeline::Pass pass{array.pass_options()};
  for_each_list(
      *array.items(pass), array.spec.dtype.size(), [&](const ItemRuns& runs) { counter.add(runs); },
      array.input->options().max_output);
  return counter.finish();
}

std::vector<uint64_t> locate(const StoredArray& array, const Statistics& statistics, Scalar label, uint64_t k) {
  const ArraySpec& spec = array.spec;
  Scalar value = as_stored(value_dtype(spec), label).value_or(label);
  if (spec.scaling) {
    const auto named = std::ranges::find_if(statistics.labels,
                                            [&, name = value](Scalar each) { return is_named_by(spec, each, name); });
    if (named != statistics.labels.end()) value = *named;
  }
  const auto [first, last] = std::ranges::equal_range(statistics.labels, value, ScalarLess{});
  const auto rank = static_cast<size_t>(first - statistics.labels.begin());
  if (const uint64_t count = first == last ? 0 : statistics.counts[rank]; k >= count) {
    fail(ErrorCode::invalid_argument, "the label {} has {} items, so none is number {}", to_text(label), count, k);
  }
  const auto order = [](const Statistics::Checkpoint& each) { return std::pair{each.label, each.count_before}; };
  const auto& from = *std::prev(std::ranges::upper_bound(statistics.checkpoints, std::pair{rank, k}, {}, order));
  uint64_t item = find_item(array, from.item, value, k - from.count_before);
  std::vector<uint64_t> indices(spec.shape.size());
  for (const size_t axis : spec.axes_by_speed())
    indices[axis] = std::exchange(item, item / spec.shape[axis]) % spec.shape[axis];
  return indices;
}

}  // namespace streak::array
