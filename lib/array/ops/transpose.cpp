#include "array/ops/transpose.hpp"

#include "array/box.hpp"
#include "array/slabs.hpp"
#include "array/strided_copy.hpp"
#include "runs/items.hpp"
#include "runs/kernels.hpp"
#include "runs/run_table.hpp"
#include "runs/transposer.hpp"

namespace streak::array {
namespace {

// Shorter runs take longer to move, and more memory, than their items do.
constexpr uint64_t least_mean_run_bytes = 48;

// Matrices that follow each other, each turned. The first comes as a table, or else all come from a source.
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

class TransposedItems final : public RunSource {
 public:
  TransposedItems(ArraySpec array, Buffer items)
      : RunSource{std::move(array)},
        items_{std::move(items)},
        // A slab takes a few items from all over the array, so a thin one would waste most of each cache line.
        slabs_{whole_box(spec.shape), spec.order, spec.dtype.size(), std::max(2 * MiB, spec.items_size() / 32)} {}

  std::optional<Frame> next() override {
    if (!slabs_.next()) return std::nullopt;
    const auto width = static_cast<int64_t>(spec.dtype.size());
    const auto from = strides_of(spec.shape, spec.order == Order::c ? Order::fortran : Order::c);
    const auto to = strides_of(shape_of(slabs_.box()), spec.order);
    const std::byte* first = items_.reserve(spec.items_size()).data();
    std::vector<CopyAxis> axes;
    for (size_t axis = 0; const Slice& slice : slabs_.box()) {
      first += static_cast<int64_t>(slice.start) * from[axis] * width;
      if (slice.count > 1) axes.push_back({slice.count, from[axis] * width, to[axis] * width});
      ++axis;
    }
    const auto slab = slab_.reserve(slabs_.size());
    strided_copy(first, slab.data(), spec.dtype.size(), std::move(axes));
    return Bytes{slab};
  }

 private:
  Buffer items_;
  Slabs slabs_;
  Buffer slab_;
};

// Holds runs for as long as they are few enough, and then items.
class Intake final : public RunSink {
 public:
  Intake(const ArraySpec& spec, bool may_hold_runs)
      : table{spec.dtype.size()}, size_{spec.items_size()}, cursor_{table.width} {
    if (!may_hold_runs) expand_table();
  }

  void write(const Frame& frame) override {
    for (cursor_.start(frame); holds_runs;) {
      const auto runs = cursor_.next_runs();
      if (!runs) return;
      table.add(*runs);
      if (table.count() > size_ / least_mean_run_bytes) expand_table();
    }
    while (const auto more = cursor_.next_items()) read_frame(*more, 0, rest_.allocate(plain_size(*more)));
  }

  RunTable table;
  Buffer items;
  bool holds_runs = true;

 private:
  void expand_table() {
    holds_runs = false;
    rest_ = BumpAllocator{items, size_};
    for (size_t run = 0; run < table.count(); ++run)
      repeat_into(rest_.allocate(table.length(run) * table.width), table.value(run));
    table = {};
  }

  uint64_t size_;
  ItemCursor cursor_;
  BumpAllocator rest_{std::span<std::byte>{}};
};

}  // namespace

RunSourcePtr in_order(RunSourcePtr source, Order order) {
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

  uint64_t width = shape_bytes(lengths, 1) / lengths.back();
  Intake intake{spec, spec.dtype.size() <= sizeof(uint64_t) && std::max(width, lengths.back()) <= UINT32_MAX};
  source->write_to(intake);
  if (!intake.holds_runs) return std::make_unique<TransposedItems>(std::move(spec), std::move(intake.items));

  // Each step makes the fastest axis the slowest of those that are left.
  source =
      std::make_unique<TransposedRuns>(std::move(spec), TransposedRuns::Matrix{lengths.back(), width}, intake.table);
  for (lengths.pop_back(); lengths.size() > 1; lengths.pop_back())
    source = std::make_unique<TransposedRuns>(std::move(source),
                                              TransposedRuns::Matrix{lengths.back(), width /= lengths.back()});
  return source;
}

}  // namespace streak::array
