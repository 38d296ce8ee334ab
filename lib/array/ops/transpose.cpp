#include "array/ops/transpose.hpp"

#include "array/box.hpp"
#include "array/ops/crop.hpp"
#include "runs/items.hpp"
#include "runs/run_table.hpp"
#include "runs/transposer.hpp"

namespace streak::array {
namespace {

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

// Nothing if there are more.
std::optional<RunTable> read_few_runs(RunSource& source, uint64_t most_runs) {
  RunTable table{source.spec.dtype.size()};
  ItemCursor cursor{table.width};
  while (const auto frame = source.next()) {
    for (cursor.start(*frame); const auto runs = cursor.next_runs();) {
      if (table.count() + runs->list.count() > most_runs) return std::nullopt;
      table.add(*runs);
    }
  }
  return table;
}

// Null if the runs are so short that their items are quicker to move, or so many that they would take much memory.
RunSourcePtr transposed_runs(RunSource& source, const ArraySpec& spec, Shape lengths) {
  const uint64_t size = spec.items_size();
  uint64_t width = shape_bytes(lengths, 1) / lengths.back();
  if (spec.dtype.size() > sizeof(uint64_t) || std::max(width, lengths.back()) > UINT32_MAX) return nullptr;
  const auto table = read_few_runs(source, std::min(size / 128, std::max<uint64_t>(size / 256, 2 * MiB)));
  if (!table) return nullptr;
  // Each step makes the fastest axis the slowest of those that are left.
  auto turned = std::make_unique<TransposedRuns>(spec, TransposedRuns::Matrix{lengths.back(), width}, *table);
  for (lengths.pop_back(); lengths.size() > 1; lengths.pop_back()) {
    const TransposedRuns::Matrix matrix{lengths.back(), width /= lengths.back()};
    turned = std::make_unique<TransposedRuns>(std::move(turned), matrix);
  }
  return turned;
}

class TransposedArray final : public RunSource {
 public:
  TransposedArray(ArraySpec array, RunSourcePtr source, const Shape& lengths, const Options& options)
      : RunSource{std::move(array)}, held_{hold(std::move(source), options)}, pass_{host_options(options)} {
    const StoredArray& stored = StoredArray::of(held_);
    turned_ = transposed_runs(*stored.items(pass_), spec, lengths);
    if (!turned_) turned_ = crop(stored, {.slices = whole_box(spec.shape)}, spec, pass_);
  }

  std::optional<Frame> next() override { return turned_->next(); }

 private:
  Array held_;
  pipeline::Pass pass_;
  RunSourcePtr turned_;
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
  return std::make_unique<TransposedArray>(std::move(spec), std::move(source), lengths, options);
}

}  // namespace streak::array
