#include "array/run_lists.hpp"

#include "array/encode.hpp"
#include "array/host_executor.hpp"
#include "array/sources/convert_items.hpp"
#include "array/sources/transpose.hpp"
#include "spec/nifti.hpp"

namespace streak::array {
namespace {

Options without_poll(Options options) {
  options.poll = nullptr;
  return options;
}

// Any thread may call it, and so it does not poll.
class RunStream final : RunSink {
 public:
  RunStream(const StoredArray& array, Order order, size_t runs)
      : executor_{array.options()},
        pass_{without_poll(array.pass_options())},
        source_{in_order(values_of(array.items(pass_)), order, array.pass_options())},
        cursor_{source_->spec.dtype.size(), array.options().max_output},
        items_left_{array.spec.item_count()},
        most_runs_{runs} {}

  OwnedSpan<Run> next() {
    // A frame may end past the limit.
    list_ = std::make_unique<Output>(executor_, std::min<uint64_t>(2 * most_runs_, items_left_ / 8));
    items_ = 0;
    add_runs_up_to(most_runs_);
    // After the last item, it reads on for the checks at the input's end.
    while ((list_->size() < most_runs_ / 2 || items_ == items_left_) && source_->write_some(*this, most_runs_)) {
    }
    items_left_ -= items_;
    return std::exchange(list_, nullptr)->list();
  }

 private:
  using Output = Executor<Array>::Output<Run>;

  void write(const Frame& frame) override {
    add_runs_up_to(SIZE_MAX);
    cursor_.start(frame);
    // A fill may have any number of runs, if its pattern is no item. But the cursor can go on with it later.
    add_runs_up_to(std::holds_alternative<Fill>(frame) ? most_runs_ : SIZE_MAX);
  }

  void add_runs_up_to(size_t size) {
    do {
      const auto runs = cursor_.next_runs();
      if (!runs) return;
      items_ = add_runs(*runs, source_->spec.dtype, items_, *list_);
    } while (list_->size() < size);
  }

  Executor<Array> executor_;
  pipeline::Pass pass_;
  RunSourcePtr source_;
  ItemCursor cursor_;
  uint64_t items_left_;  // With those of the open list.
  size_t most_runs_;
  std::unique_ptr<Output> list_;
  uint64_t items_ = 0;  // In that list.
};

OwnedSpan<Run> concatenated(const std::deque<OwnedSpan<Run>>& lists, size_t count, const Options& options) {
  if (lists.size() == 1) return lists.front();
  OwnedSpan<Run> all = Executor<Array>{options}.allocate<Run>(count);
  auto next = all.span.begin();
  for (uint64_t start = 0; const OwnedSpan<Run>& list : lists) {
    next = std::ranges::transform(list.span, next, [start](Run run) { return Run{start + run.end, run.value}; }).out;
    start += list.span.back().end;
  }
  return all;
}

// The usual one, unless that would change the items.
HeaderKind header_for_items(const ArraySpec& spec) {
  const Dtype dtype = spec.dtype;
  const auto nifti = nifti_of(spec.attributes);
  const bool is_half = dtype.kind() == 'f' && dtype.size() == 2;
  const bool would_swap = nifti && dtype.size() > 1 && dtype.is_big_endian() != nifti->is_big_endian();
  return is_half || would_swap ? HeaderKind::npy : usual_header(spec);
}

Array encoded(ArraySpec spec, NextRuns next, const Options& options) {
  std::vector<std::byte> bytes;
  io::VectorSink sink{bytes};
  pipeline::Pass pass{host_options(options)};
  const HeaderKind header = header_for_items(spec);
  write_strk(
      std::make_unique<pipeline::FrameSource>(spec, frames_of(spec.dtype, spec.item_count(), std::move(next)), pass),
      header, sink, pass);
  const Reader reader{std::move(bytes), options};
  spec.header = header;
  spec.header_size = reader.size() - spec.items_size();
  return StoredArray::make(reader, std::move(spec), true);
}

}  // namespace

NextRuns stream_runs(const StoredArray& array, Order order, size_t runs) {
  return [stream = std::make_shared<RunStream>(array, order, runs)] { return stream->next(); };
}

Array with_run_lists(const ArraySpec& spec, const NextRuns& next, const Options& options) {
  constexpr size_t most_unpacked_runs = 64 * MiB / sizeof(Run);
  std::deque<OwnedSpan<Run>> lists;
  size_t count = 0;
  uint64_t items_left = spec.item_count();
  while (items_left > 0 && count <= most_unpacked_runs) {
    const RunSpan runs = lists.emplace_back(next());
    count += runs.size();
    items_left -= runs.back().end;
  }
  if (items_left == 0) return StoredArray::from_runs(spec, concatenated(lists, count, options), options);
  const auto again = [&] {
    if (lists.empty()) return next();
    OwnedSpan<Run> first = std::move(lists.front());
    lists.pop_front();
    return first;
  };
  return encoded(spec, again, options);
}

}  // namespace streak::array
