#include "array/sources/transpose.hpp"

#include "array/box.hpp"
#include "array/encode.hpp"
#include "array/slabs.hpp"
#include "array/sources/crop.hpp"
#include "array/strided_copy.hpp"
#include "runs/items.hpp"
#include "runs/kernels.hpp"
#include "runs/run_table.hpp"
#include "runs/transposer.hpp"

namespace streak::array {
namespace {

// Matrices that follow each other, each transposed. The first comes as a table, or else all come from a source.
class TransposedRuns final : public RunGenerator {
 public:
  struct Matrix {
    uint64_t height;  // Along the axis that was the fastest.
    uint64_t width;
  };

  TransposedRuns(ArraySpec array, Matrix matrix, const RunTable& only)
      : RunGenerator{std::move(array)}, matrix_{matrix} {
    start(only);
  }
  TransposedRuns(RunSourcePtr inner, Matrix matrix)
      : RunGenerator{inner->spec}, matrix_{matrix}, inner_{std::move(inner)}, matrices_{std::in_place, *inner_} {}

 private:
  void start(const RunTable& table) {
    transposer_.start(matrix_.height, matrix_.width, table.count(), [&](const auto& visit) {
      by_width(table.width, [&](auto width) {
        for (size_t run = 0; run < table.count(); ++run) {
          uint64_t value = 0;
          std::memcpy(&value, &table.values[run * width], std::min<size_t>(width, sizeof value));
          visit(value, table.length(run));
        }
      });
    });
  }

  bool generate(FrameBuilder& out) override {
    if (transposer_.is_done()) {
      if (!matrices_ || matrices_->is_at_end()) return false;
      start(matrices_->next(matrix_.height * matrix_.width));
    }
    transposer_.next(
        [&](uint64_t value, uint64_t count) { out.add_run(reinterpret_cast<const std::byte*>(&value), count); });
    return true;
  }

  Matrix matrix_;
  RunSourcePtr inner_;
  std::optional<RowCursor> matrices_;
  Transposer transposer_;
};

// A slab takes a few items from all over the array, so a thin one would waste most of each cache line.
uint64_t slab_bytes(const ArraySpec& spec) {
  const uint64_t size = spec.items_size();
  const uint64_t slice = size / spec.shape[spec.axes_by_speed().back()];
  const uint64_t whole_lines = round_up(std::max(2 * MiB, size / 32), slice * divide_up(cache_line, spec.dtype.size()));
  return std::min(whole_lines, std::max(2 * MiB, size / 8));
}

class TransposedItems final : public RunSource {
 public:
  TransposedItems(ArraySpec array, Buffer items)
      : RunSource{std::move(array)},
        items_{std::move(items)},
        slabs_{whole_box(spec.shape), spec.order, spec.dtype.size(), slab_bytes(spec)} {}

  std::optional<Frame> next() override {
    if (!slabs_.next()) return std::nullopt;
    const auto width = static_cast<int64_t>(spec.dtype.size());
    const auto from = strides_of(spec.shape, spec.order == Order::c ? Order::fortran : Order::c);
    const Shape shape = shape_of(slabs_.box());
    const std::byte* first = items_.reserve(spec.items_size()).data();
    for (size_t axis = 0; const Slice& slice : slabs_.box())
      first += static_cast<int64_t>(slice.start) * from[axis++] * width;
    const auto slab = slab_.reserve(slabs_.size());
    strided_copy(first, slab.data(), spec.dtype.size(),
                 copy_axes(shape, from, strides_of(shape, spec.order), spec.dtype.size()));
    return Bytes{slab};
  }

 private:
  Buffer items_;
  Slabs slabs_;
  Buffer slab_;
};

// Reads a source as runs for as long as they are few, and then as items.
class TransposeInput {
 public:
  explicit TransposeInput(RunSource& source)
      : source_{&source}, table_{source.spec.dtype.size()}, cursor_{table_.width} {}

  // Null if the runs are so short that their items are quicker to move, or so many that they would take much memory.
  RunSourcePtr transposed_runs(const ArraySpec& spec, Shape lengths) {
    const uint64_t size = spec.items_size();
    uint64_t width = shape_bytes(lengths, 1) / lengths.back();
    if (spec.dtype.size() > sizeof(uint64_t) || std::max(width, lengths.back()) > UINT32_MAX) return nullptr;
    if (!read_runs(std::min(size / 128, std::max<uint64_t>(size / 256, 2 * MiB)))) return nullptr;
    // Each step makes the fastest axis the slowest of those that are left.
    auto transposed = std::make_unique<TransposedRuns>(spec, TransposedRuns::Matrix{lengths.back(), width}, table_);
    for (lengths.pop_back(); lengths.size() > 1; lengths.pop_back()) {
      const TransposedRuns::Matrix matrix{lengths.back(), width /= lengths.back()};
      transposed = std::make_unique<TransposedRuns>(std::move(transposed), matrix);
    }
    return transposed;
  }

  // Once that has failed.
  Buffer items() {
    Buffer items;
    BumpAllocator rest{items.reserve_whole(source_->spec.items_size())};
    for (size_t run = 0; run < table_.count(); ++run)
      repeat_into(rest.allocate(table_.length(run) * table_.width), table_.value(run));
    table_ = {};
    do {
      while (const auto more = cursor_.next_items()) read_frame(*more, 0, rest.allocate(plain_size(*more)));
    } while (start_frame());
    return items;
  }

 private:
  bool start_frame() {
    const auto frame = source_->next();
    if (frame) cursor_.start(*frame);
    return frame.has_value();
  }

  // False if there are more.
  bool read_runs(uint64_t most_runs) {
    while (start_frame()) {
      while (const auto runs = cursor_.next_runs()) {
        table_.add(*runs);
        if (table_.count() > most_runs) return false;
      }
    }
    return true;
  }

  RunSource* source_;
  RunTable table_;
  ItemCursor cursor_;
};

// It holds the array encoded, and cuts slabs from that if the runs are many.
class TransposedLargeArray final : public RunSource {
 public:
  TransposedLargeArray(ArraySpec array, RunSourcePtr source, const Shape& lengths, const Options& options)
      : RunSource{std::move(array)},
        held_{encode_for_rereading(std::move(source), options)},
        pass_{host_options(options)} {
    const StoredArray& stored = StoredArray::of(held_);
    transposed_ = TransposeInput{*stored.items(pass_)}.transposed_runs(spec, lengths);
    if (!transposed_) transposed_ = crop(stored, {.slices = whole_box(spec.shape)}, spec, pass_);
  }

  std::optional<Frame> next() override { return transposed_->next(); }

 private:
  Array held_;
  pipeline::Pass pass_;
  RunSourcePtr transposed_;
};

}  // namespace

RunSourcePtr in_order(RunSourcePtr source, Order order, const Options& options) {
  if (source->spec.order == order) return source;
  Shape lengths = squeezed(source->spec.shape, 1);  // The slowest first, as they are stored.
  if (order == Order::c) std::ranges::reverse(lengths);
  ArraySpec spec = source->spec;
  spec.order = order;
  spec.channels = 1;
  if (lengths.size() <= 1 || spec.items_size() == 0) {
    source->spec = std::move(spec);
    return source;
  }
  spec.header_size = 0;
  constexpr uint64_t most_plain_bytes = 256 * MiB;
  if (spec.items_size() > most_plain_bytes)
    return std::make_unique<TransposedLargeArray>(std::move(spec), std::move(source), lengths, options);
  TransposeInput input{*source};
  if (RunSourcePtr transposed = input.transposed_runs(spec, lengths)) return transposed;
  return std::make_unique<TransposedItems>(std::move(spec), input.items());
}

}  // namespace streak::array
