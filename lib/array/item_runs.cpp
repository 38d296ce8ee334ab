#include "array/item_runs.hpp"

#include <numeric>

#include "pipeline/strk_io.hpp"

namespace streak::array {
namespace {

constexpr std::array<uint32_t, 1> one_item{1};
// Expanded items are searched in pieces of this size, which stay in the cache.
constexpr size_t piece_bytes = 512 * KiB;

class VisitingWriter final : public pipeline::FrameWriter {
 public:
  VisitingWriter(const StoredArray& array, const VisitRuns& visit) : finder_{array}, visit_{&visit} {}

  bool takes_packed_frames() const override { return false; }
  void write(const codec::AnyFrame& frame, std::vector<DeferredCopy>& /*deferred*/) override {
    finder_.add(std::get<Frame>(frame), std::exchange(offset_, offset_ + plain_size(frame)), *visit_);
  }
  uint64_t finish() override {
    if (!finder_.is_done()) fail(ErrorCode::corrupt, "the file has changed: it ends before its array does");
    return 0;
  }

 private:
  ItemRunFinder finder_;
  const VisitRuns* visit_;
  uint64_t offset_ = 0;
};

}  // namespace

ItemRunFinder::ItemRunFinder(const StoredArray& array, uint64_t first_item)
    : width_{array.header.dtype.size()},
      start_{array.header.header_size},
      end_{start_ + array.header.items_size()},
      position_{start_ + first_item * width_},
      max_output_{array.input->options().max_output} {}

void ItemRunFinder::add(const Frame& frame, uint64_t offset, const VisitRuns& visit) {
  const uint64_t end = std::min(end_, offset + plain_size(frame));
  if (end <= position_) return;
  const size_t rest_of_item = (width_ - (position_ - start_) % width_) % width_;
  add_part_of_item(frame, offset, std::min<uint64_t>(rest_of_item, end - position_), visit);
  add_whole_items(frame, offset, (end - position_) / width_ * width_, visit);
  add_part_of_item(frame, offset, end - position_, visit);
}

void ItemRunFinder::add_part_of_item(const Frame& frame, uint64_t offset, size_t size, const VisitRuns& visit) {
  if (size == 0) return;
  const size_t held = (position_ - start_) % width_;
  read_frame(frame, position_ - offset, std::span{item_}.subspan(held, size));
  if (held + size == width_) visit({next_item(), {width_, ByteView{item_}.first(width_), one_item}});
  position_ += size;
}

void ItemRunFinder::add_whole_items(const Frame& frame, uint64_t offset, uint64_t size, const VisitRuns& visit) {
  if (size == 0) return;
  const uint64_t end = position_ + size;
  const auto* runs = std::get_if<Runs>(&frame);
  const auto* fill = std::get_if<Fill>(&frame);
  if (runs != nullptr && runs->layout() == Layout{width_, position_ - offset} &&
      runs->layout().items_size(runs->size) == size) {
    visit({next_item(), runs->list});
  } else if (fill != nullptr && width_ % fill->pattern().size() == 0) {
    const auto item = std::span{item_}.first(width_);
    read_frame(frame, position_ - offset, item);
    visit({next_item(), {width_, item, one_item}, size / width_});
  } else {
    if (fill) io::check_limit(0, size, max_output_);  // A few bytes of input would take any time.
    // Finding a piece's first run takes as long as passing over those before it.
    const size_t most = round_up(std::max<uint64_t>(piece_bytes, runs ? size / 8 : 0), width_);
    for (; position_ < end; position_ += std::min<uint64_t>(most, end - position_)) {
      const auto items = items_.reserve(std::min<uint64_t>(most, end - position_));
      read_frame(frame, position_ - offset, items);
      visit({next_item(), find_runs(items)});
    }
  }
  position_ = end;
}

RunList ItemRunFinder::find_runs(ByteView items) {
  const RunStorage storage{runs_, width_, items.size() / width_};
  if (width_ <= max_width) return storage.first(best_simd_kernels().find(items, storage).value_or(0));
  size_t count = 0;
  for (; !items.empty(); items = items.subspan(width_)) {
    if (count == 0 || !std::ranges::equal(items.first(width_), storage.first(count).value(count - 1))) {
      copy_into(storage.from(count).values, items.first(width_));
      storage.lengths[count++] = 0;
    }
    ++storage.lengths[count - 1];
  }
  return storage.first(count);
}

void visit_all_runs(const StoredArray& array, const VisitRuns& visit) {
  const Options& options = array.input->options();
  const pipeline::ContextPool::Lease context{pipeline::ContextPool::shared(),
                                             {.threads = options.threads, .poll = options.poll}};
  pipeline::StrkReader reader = array.input->frames();
  VisitingWriter writer{array, visit};
  convert(pipeline::Pipeline::of(*context), reader, writer, {});
}

std::span<const codec::Label> ValueNumbering::label(const RunList& list) {
  if (list.width > max_width) {
    const auto labels = as_span_of<codec::Label>(workspace_.labels.reserve(list.count() * sizeof(codec::Label)));
    std::iota(labels.begin(), labels.end(), 0);
    palette_ = list.values;
    return labels;
  }
  const codec::Labelling labelled = label_runs(list, workspace_);
  palette_ = labelled.palette;
  runs_ = labelled.runs;
  return {labelled.runs.labels, list.count()};
}

}  // namespace streak::array
