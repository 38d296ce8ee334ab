#include "array/unpacked_runs.hpp"

#include "array/ops/merge.hpp"
#include "array/ops/words.hpp"
#include "pipeline/frame_readers.hpp"
#include "runs/item_cursor.hpp"

namespace streak::array {
namespace {

using Output = Executor<Array>::Output<Run>;

// The executor divides plain items in units of this size, which makes a range a few MiB.
constexpr size_t unit_bytes = 256;
// Items pass through the kernels in pieces of this size, whose runs stay in the cache.
constexpr size_t piece_bytes = 128 * KiB;

class RunReader final : public pipeline::BuildingReader {
 public:
  RunReader(Dtype dtype, uint64_t items, NextRuns next) : dtype_{dtype}, items_left_{items}, next_{std::move(next)} {
    width = dtype.size();
  }

  bool add_more(FrameBuilder& out) override {
    if (run_ == runs_.span.size()) {
      if (items_left_ == 0) return false;
      runs_ = next_();
      run_ = 0;
      items_left_ -= runs_.span.back().end;
    }
    const RunSpan runs = runs_;
    by_item_type(dtype_, [&]<class Item>(Item, auto is_word) {
      size_t run = run_;
      for (; run < runs.size() && !out.has_frame(); ++run) {
        const uint64_t item = is_word ? runs[run].value : item_of_word(runs[run].value, dtype_);
        out.add_run_of(static_cast<Item>(item), runs[run].end - start_of(runs, run));
      }
      run_ = run;
    });
    return run_ < runs.size() || items_left_ > 0;
  }

 private:
  Dtype dtype_;
  uint64_t items_left_;  // After those of the open list.
  NextRuns next_;
  OwnedSpan<Run> runs_;
  size_t run_ = 0;
};

}  // namespace

// Between two offsets.
RunList UnpackedRuns::list_of(uint64_t start, uint64_t end, Buffer& buffer) const {
  const RunSpan all = runs_;
  const uint64_t first_item = start / dtype_.size();
  const uint64_t end_item = end / dtype_.size();
  const size_t first = run_at(all, first_item);
  const RunSpan runs = all.subspan(first, run_at(all, end_item - 1, first) + 1 - first);
  const RunStorage storage{buffer, dtype_.size(), runs.size()};
  by_item_type(dtype_, [runs, storage, first_item, end_item, dtype = dtype_]<class Item>(Item, auto is_word) {
    uint64_t item = first_item;
    for (size_t run = 0; run < runs.size(); ++run) {
      const auto value = static_cast<Item>(is_word ? runs[run].value : item_of_word(runs[run].value, dtype));
      std::memcpy(&storage.values[run * sizeof value], &value, sizeof value);
      const uint64_t next = std::min(runs[run].end, end_item);
      storage.lengths[run] = static_cast<uint32_t>(next - std::exchange(item, next));
    }
  });
  return storage.first(runs.size());
}

void UnpackedRuns::read(uint64_t offset, std::span<std::byte> out) const {
  Executor<Array>{options_}.for_each_range(divide_up(out.size(), unit_bytes), [&](WorkRange range) {
    Buffer buffer;
    const size_t end = std::min(range.last * unit_bytes, out.size());
    for (size_t at = range.first * unit_bytes; at < end; at += piece_bytes) {
      const auto piece = out.subspan(at, std::min(piece_bytes, end - at));
      best_simd_kernels().expand(list_of(offset + at, offset + at + piece.size(), buffer), piece);
    }
  });
}

std::shared_ptr<const IndexedFrame> UnpackedRuns::frame_at(uint64_t offset) const {
  if (auto frame = cache_.find(offset)) return frame;
  const uint64_t start = offset / default_frame_size * default_frame_size;
  const uint64_t size = std::min<uint64_t>(default_frame_size, runs_.span.back().end * dtype_.size() - start);
  Buffer buffer;
  auto frame = std::make_shared<const IndexedFrame>(
      simplified(Runs{.size = size, .list = list_of(start, start + size, buffer)}), start);
  cache_.insert(frame);
  return frame;
}

std::shared_ptr<pipeline::FrameReader> UnpackedRuns::frames() const {
  return frames_of(dtype_, start_of(runs_, runs_.span.size()), [runs = runs_] { return runs; });
}

std::shared_ptr<pipeline::FrameReader> frames_of(Dtype dtype, uint64_t items, NextRuns next) {
  return std::make_shared<RunReader>(dtype, items, std::move(next));
}

uint64_t add_runs(const ItemRuns& runs, Dtype dtype, uint64_t start, Output& out) {
  const std::span<Run> added = out.extend(runs.list.count());
  by_item_type(dtype, [&]<class Item>(Item, auto is_word) {
    const ItemRuns own = runs;  // Locals, which no store can change.
    uint64_t end = start;
    for (size_t run = 0; run < added.size(); ++run) {
      const auto item = load_word<Item>(&own.list.values[run * sizeof(Item)]);
      added[run] = {end += own.length(run), is_word ? item : word_of_item(item, dtype)};
    }
  });
  return added.empty() ? start : added.back().end;
}

OwnedSpan<Run> read_runs(RunSource& values, const Options& options) {
  const Dtype dtype = values.spec.dtype;
  const Executor<Array> executor{options};
  constexpr uint64_t usual_run = 16;
  Output out{executor, values.spec.item_count() / usual_run};
  uint64_t items = 0;
  for_each_list(
      values, dtype.size(), [&](const ItemRuns& runs) { items = add_runs(runs, dtype, items, out); },
      options.max_output);
  return out.list();
}

OwnedSpan<Run> find_runs(ByteView items, Dtype dtype, const Options& options) {
  return Executor<Array>{options}.collect<Run>(divide_up(items.size(), unit_bytes), [&](WorkRange range, Output& out) {
    Buffer buffer;
    const RunStorage storage{buffer, dtype.size(), std::min(piece_bytes, items.size()) / dtype.size()};
    const size_t end = std::min(range.last * unit_bytes, items.size());
    for (size_t at = range.first * unit_bytes; at < end; at += piece_bytes) {
      const auto found = best_simd_kernels().find(items.subspan(at, std::min(piece_bytes, end - at)), storage);
      add_runs({storage.first(found.value_or(0))}, dtype, at / dtype.size(), out);
    }
  });
}

}  // namespace streak::array
