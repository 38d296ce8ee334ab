#include "array/locate.hpp"

#include "array/value_numbering.hpp"
#include "runs/item_cursor.hpp"
#include "support/error.hpp"

namespace streak::array {
namespace {

[[noreturn]] void refuse_change() { fail(ErrorCode::corrupt, "the file has changed since its labels were counted"); }

}  // namespace

std::optional<uint64_t> find_item(const StoredArray& array, uint64_t item, Scalar value, uint64_t to_pass) {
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
  return std::nullopt;
}

Locator::Locator(const StoredArray& array, const std::vector<Scalar>& labels) : array_{&array}, labels_{&labels} {
  ValueNumbering numbering{array.spec};
  std::vector<uint64_t> counts(labels.size());
  std::vector<uint64_t> own_counts;
  uint64_t items = 0;
  array.for_each_list([&](const ItemRuns& runs) {
    const auto numbers = numbering.label(runs.list);
    own_counts.assign(numbering.count(), 0);
    for (size_t run = 0; run < numbers.size(); ++run) own_counts[numbers[run]] += runs.length(run);
    for (size_t number = 0; number < own_counts.size(); ++number) {
      const auto found = std::ranges::lower_bound(labels, numbering.value(number), ScalarLess{});
      if (found == labels.end()) refuse_change();
      const auto rank = static_cast<size_t>(found - labels.begin());
      checkpoints_.push_back({rank, counts[rank], items});
      counts[rank] += own_counts[number];
    }
    items = std::accumulate(own_counts.begin(), own_counts.end(), items);
  });
  if (std::ranges::count(counts, 0) > 0) refuse_change();
  std::ranges::sort(checkpoints_, {}, [](const Checkpoint& each) { return std::pair{each.rank, each.count_before}; });
  // Where a list has one value under several numbers, only the first count is that before the list.
  const auto place = [](const Checkpoint& each) { return std::pair{each.rank, each.item}; };
  checkpoints_.erase(std::ranges::unique(checkpoints_, {}, place).begin(), checkpoints_.end());
}

uint64_t Locator::find(size_t rank, uint64_t k) const {
  const auto order = [](const Checkpoint& each) { return std::pair{each.rank, each.count_before}; };
  const Checkpoint& from = *std::prev(std::ranges::upper_bound(checkpoints_, std::pair{rank, k}, {}, order));
  const auto item = find_item(*array_, from.item, (*labels_)[rank], k - from.count_before);
  if (!item) refuse_change();
  return *item;
}

std::vector<uint64_t> indices_of(const ArraySpec& spec, uint64_t item) {
  std::vector<uint64_t> indices(spec.shape.size());
  for (const size_t axis : spec.axes_by_speed())
    indices[axis] = std::exchange(item, item / spec.shape[axis]) % spec.shape[axis];
  return indices;
}

}  // namespace streak::array
