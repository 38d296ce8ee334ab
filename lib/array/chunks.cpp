#include "array/chunks.hpp"

#include "array/box.hpp"
#include "array/ops/specs.hpp"
#include "array/ops/words.hpp"
#include "support/error.hpp"

namespace streak::array {
namespace {

using Output = Executor<Array>::Output<Run>;

// Its rows are read in order, so it only moves forwards.
struct ChunkCursor {
  OwnedSpan<Run> runs;
  size_t run = 0;
};

struct Axis {
  uint64_t chunk_length;
  uint64_t start;
  uint64_t count;
  uint64_t chunk_step;  // In the list of chunks.
};

// The fastest first. Those that the box takes whole from one chunk are folded into the next, for longer rows.
std::vector<Axis> axes_of(const ArraySpec& spec, const std::vector<Slice>& box, const Shape& grid) {
  const std::vector<int64_t> steps = strides_of(grid, Order::c);
  std::vector<Axis> axes{{1, 0, 1, 0}};
  for (const size_t axis : spec.axes_by_speed()) {
    const bool folds = axes.size() == 1 && axes[0].start == 0 && axes[0].count == axes[0].chunk_length;
    const uint64_t unit = folds ? axes[0].count : 1;
    (folds ? axes[0] : axes.emplace_back()) = {spec.shape[axis] * unit, box[axis].start * unit, box[axis].count * unit,
                                               static_cast<uint64_t>(steps[axis])};
  }
  return axes;
}

OwnedSpan<Run> load(const Chunk& chunk, const ArraySpec& spec, uint64_t fill, const Options& options) try {
  if (!chunk.encoded) return Executor<Array>{options}.upload<Run>(std::array{Run{spec.item_count(), fill}});
  return Executor<Array>::load(StoredArray::make(Reader{*chunk.encoded, options}, spec));
} catch (const Error& error) {
  throw with_subject(chunk.name, error);
}

// Appends a chunk's items to `out`, all but the last run. That one stays open, since it may go on in the next chunk.
void append(ChunkCursor& chunk, uint64_t start, uint64_t count, Run& open, Output& out) {
  const Run* run = &chunk.runs.span[chunk.run];
  while (run->end <= start) ++run;
  const uint64_t shift = open.end - start;
  out.add_if(open.end > 0 && open.value != run->value, open);
  for (; run->end < start + count; ++run) out.add({run->end + shift, run->value});
  open = {open.end + count, run->value};
  chunk.run = static_cast<size_t>(run - chunk.runs.span.data());
}

void append_rows(std::span<ChunkCursor> chunks, std::span<const Axis> axes, uint64_t rows, Output& out) {
  const Axis along = axes[0];
  Run open{};
  for (uint64_t row = 0; row < rows; ++row) {
    uint64_t chunk = 0;
    uint64_t first = 0;  // The row's first item in each chunk.
    for (uint64_t rest = row, stride = along.chunk_length; const Axis& axis : axes.subspan(1)) {
      const uint64_t index = axis.start + std::exchange(rest, rest / axis.count) % axis.count;
      chunk += index / axis.chunk_length * axis.chunk_step;
      first += index % axis.chunk_length * std::exchange(stride, stride * axis.chunk_length);
    }
    for (uint64_t start = along.start, left = along.count; left > 0; start = 0, chunk += along.chunk_step) {
      const uint64_t count = std::min(left, along.chunk_length - start);
      append(chunks[chunk], first + start, count, open, out);
      left -= count;
    }
  }
  out.add(open);
}

}  // namespace

Array join_chunks(std::span<const Chunk> chunks, const ArraySpec& spec, const std::vector<Slice>& box, Scalar fill,
                  const Options& options) {
  spec.check_limits();
  check_fits_word(spec.dtype);
  const ArraySpec joined{spec.dtype, shape_of(box), spec.order};
  joined.check_limits();
  if (joined.item_count() == 0) return StoredArray::from_runs(joined, {}, options);
  Shape grid(box.size());
  for (size_t axis = 0; axis < box.size() && box.size() == spec.shape.size(); ++axis) {
    if (box[axis].start < spec.shape[axis]) grid[axis] = divide_up(box[axis].start + box[axis].count, spec.shape[axis]);
  }
  if (chunks.empty() || shape_bytes(grid, 1) != chunks.size()) throw std::logic_error{"the chunks do not suit the box"};

  const uint64_t fill_word = word_or_throw(fill, spec.dtype);
  std::vector<ChunkCursor> cursors;
  cursors.reserve(chunks.size());
  size_t runs = 0;
  for (const Chunk& chunk : chunks)
    runs += cursors.emplace_back(ChunkCursor{load(chunk, spec, fill_word, options)}).runs.span.size();

  const Executor<Array> executor{options};
  Output out{executor, 2 * runs};
  const std::vector<Axis> axes = axes_of(spec, box, grid);
  append_rows(cursors, axes, joined.item_count() / axes[0].count, out);
  return StoredArray::from_runs(joined, out.list(), options);
}

}  // namespace streak::array
