#include "array/locate.hpp"

#include "array/value_numbering.hpp"
#include "runs/item_cursor.hpp"
#include "support/error.hpp"

namespace streak::array {
namespace {

[[noreturn]] void refuse_change() { fail(ErrorCode::corrupt, "the file has changed since its labels were counted"); }

// Finds the item that has a value, once so many others with it are passed. It is shown the frames from `item` on.
class ItemSearch {
 public:
  ItemSearch(const StoredArray& array, uint64_t item, Scalar value, uint64_t to_pass)
      : labels_{array.spec},
        cursor_{array.spec.dtype.size(), array.options().max_output},
        item_{item},
        value_{value},
        to_pass_{to_pass} {}

  void search(const Frame& frame, uint64_t start = 0) {
    for (cursor_.start(frame, start); !found;) {
      const auto runs = cursor_.next_runs();
      if (!runs) return;
      search(*runs);
    }
  }

  std::optional<uint64_t> found;

 private:
  void search(const ItemRuns& runs) {
    const auto labelled = labels_.label(runs.list);
    matches_.resize(labels_.count());
    for (size_t label = 0; label < labels_.count(); ++label)
      matches_[label] = are_equal(labels_.value(label), value_) ? 1 : 0;
    uint64_t item = item_;
    uint64_t to_pass = to_pass_;
    for (size_t run = 0; run < labelled.size(); item += runs.length(run++)) {
      const uint64_t matching = matches_[labelled[run]] * runs.length(run);
      if (to_pass < matching) {
        found = item + to_pass;
        return;
      }
      to_pass -= matching;
    }
    item_ = item;
    to_pass_ = to_pass;
  }

  ValueNumbering labels_;
  ItemCursor cursor_;
  std::vector<uint8_t> matches_;  // For each label of a list.
  uint64_t item_;
  Scalar value_;
  uint64_t to_pass_;
};

}  // namespace

std::optional<uint64_t> find_from_start(const StoredArray& array, Scalar value, uint64_t k) {
  pipeline::Pass pass{array.pass_options()};
  const RunSourcePtr source = array.items(pass);
  ItemSearch search{array, 0, value, k};
  CallbackSink sink{[&](const Frame& frame) { search.search(frame); }};
  // Longer and longer steps keep the threads busy, and pass the item by little.
  for (uint64_t runs = 64 * KiB; !search.found && source->write_some(sink, runs);)
    runs = std::min(runs + runs / 2, 16 * MiB);
  return search.found;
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
  const ArraySpec& spec = array_->spec;
  ItemSearch search{*array_, from.item, (*labels_)[rank], k - from.count_before};
  for (uint64_t offset = spec.header_size + from.item * spec.dtype.size();
       offset < spec.header_size + spec.items_size();) {
    const auto frame = array_->frame_at(offset);
    search.search(frame->frame(), offset - frame->offset());
    if (search.found) return *search.found;
    offset = frame->end();
  }
  refuse_change();
}

std::vector<uint64_t> indices_of(const ArraySpec& spec, uint64_t item) {
  std::vector<uint64_t> indices(spec.shape.size());
  for (const size_t axis : spec.axes_by_speed())
    indices[axis] = std::exchange(item, item / spec.shape[axis]) % spec.shape[axis];
  return indices;
}

}  // namespace streak::array
