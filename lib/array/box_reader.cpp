#include "array/box_reader.hpp"

#include "array/box.hpp"
#include "spec/values.hpp"

namespace streak::array {
namespace {

// Items that change their order pass through a tile of this size, which stays in the cache.
constexpr size_t tile_bytes = 256 * KiB;
// Such rows gain nothing by being read together.
constexpr size_t long_row_bytes = 4 * KiB;
// Rows that lie so close, such as one channel's items, are picked from all the bytes between them. That is quicker than
// to look up each one's run.
constexpr size_t most_gathered_pitch = 32;
constexpr size_t least_gathered_rows = 4;
constexpr size_t gathered_bytes = 16 * KiB;

bool is_gathered(size_t count, int64_t pitch) {
  return count >= least_gathered_rows && std::cmp_less_equal(std::abs(pitch), most_gathered_pitch);
}

}  // namespace

// Rows of the plain bytes, and where they go.
struct BoxReader::Copy {
  uint64_t size() const {
    uint64_t size = row_size;
    for (const CopyAxis& axis : axes) size *= axis.count;
    return size;
  }

  // With the longest rows and the fewest axes that say the same.
  Copy simplified() const {
    Copy simple{from, to, row_size};
    for (const CopyAxis& axis : axes) {
      if (axis.count == 1) continue;
      const CopyAxis last = simple.axes.empty() ? CopyAxis{simple.row_size, 1, 1} : simple.axes.back();
      const auto follows = [&](int64_t step, int64_t last_step) {
        return step % last_step == 0 && std::cmp_equal(step / last_step, last.count);
      };
      if (!follows(axis.from_step, last.from_step) || !follows(axis.to_step, last.to_step)) {
        simple.axes.push_back(axis);
      } else {
        (simple.axes.empty() ? simple.row_size : simple.axes.back().count) *= axis.count;
      }
    }
    return simple;
  }

  // The same rows, one after another.
  Copy packed_at(std::byte* place) const {
    Copy packed{from, place, row_size, axes};
    for (auto step = static_cast<int64_t>(row_size); CopyAxis& axis : packed.axes) {
      axis.to_step = std::exchange(step, step * static_cast<int64_t>(axis.count));
    }
    return packed;
  }

  Copy part(size_t axis, uint64_t first, uint64_t count) const {
    Copy part = *this;
    part.from += first * static_cast<uint64_t>(axes[axis].from_step);
    part.to += static_cast<int64_t>(first) * axes[axis].to_step;
    part.axes[axis].count = count;
    return part;
  }

  // The best tiles keep long rows at both ends of the copy. But both halves may use the same frames, so those must
  // first be few enough for the cache.
  size_t axis_to_halve() const {
    constexpr uint64_t most_frames = 16;
    constexpr uint64_t worth_transposing = 8;
    constexpr uint64_t long_enough = 128;
    uint64_t pieces = 1;
    uint64_t span = row_size;
    size_t slow = 0;
    for (size_t axis = 0; axis < axes.size(); ++axis) {
      const uint64_t count = axes[axis].count;
      const auto step = static_cast<uint64_t>(std::abs(axes[axis].from_step));
      pieces *= step >= default_frame_size ? count : 1;
      span += step >= default_frame_size ? 0 : (count - 1) * step;
      const CopyAxis& best = axes[slow];
      const bool is_best_good = best.count > worth_transposing &&
                                best.count * static_cast<uint64_t>(std::abs(best.from_step)) > default_frame_size;
      if (count > (is_best_good ? worth_transposing : 1)) slow = axis;
    }
    if (pieces * divide_up(span, default_frame_size) > most_frames) return slow;
    const auto out_step = [](const CopyAxis& axis) { return axis.count > 1 ? std::abs(axis.to_step) : INT64_MAX; };
    const auto fastest_out = std::ranges::min_element(axes, {}, out_step);
    const auto preference = [&](const CopyAxis& axis) {
      const bool is_contiguous = &axis == axes.data() || &axis == &*fastest_out;
      return std::pair{axis.count > (is_contiguous ? long_enough : 1), axis.count};
    };
    return static_cast<size_t>(std::ranges::max_element(axes, {}, preference) - axes.begin());
  }

  uint64_t from;
  std::byte* to;
  uint64_t row_size;
  std::vector<CopyAxis> axes = {};  // In the stored order, the fastest first.
};

BoxReader::BoxReader(const StoredArray& array, bool is_helper)
    : array_{&array},
      is_helper_{is_helper},
      axes_{array.spec.axes_by_speed()},
      strides_{strides_of(array.spec.shape, array.spec.order)} {}

// NOLINTBEGIN(misc-no-recursion): by axes, or by halves.
void BoxReader::read(const std::vector<Slice>& box, std::byte* out, const std::vector<int64_t>& out_strides) {
  if (array_->spec.scaling) {
    read_scaled(box, out, out_strides);
  } else {
    read_items(box, out, out_strides);
  }
}

void BoxReader::hold_frames_from(uint64_t offset) {
  holds_frames_ = true;
  held_.erase(held_.begin(), held_.upper_bound(offset));
}

// The items are read into the end of the values' memory, and widened there.
void BoxReader::read_scaled(const std::vector<Slice>& box, std::byte* out, const std::vector<int64_t>& out_strides) {
  const ArraySpec& spec = array_->spec;
  const Shape shape = shape_of(box);
  const size_t width = value_dtype(spec).size();
  const uint64_t size = shape_bytes(shape, width);
  if (size == 0) return;
  const auto strides = strides_of(shape, out_strides == strides_of(shape, Order::c) ? Order::c : Order::fortran);
  const auto values = strides == out_strides ? std::span{out, size} : values_.reserve(size);
  const auto items = values.last(size / width * spec.dtype.size());
  read_items(box, items.data(), strides);
  to_values(spec, items, values);
  if (values.data() == out) return;
  strided_copy(values.data(), out, width, copy_axes(shape, strides, out_strides, width));
}

void BoxReader::read_items(const std::vector<Slice>& box, std::byte* out, const std::vector<int64_t>& out_strides) {
  const auto width = static_cast<int64_t>(array_->spec.dtype.size());
  Copy copy{array_->spec.header_size, out, array_->spec.dtype.size()};
  for (const size_t axis : axes_) {
    const auto [start, count, step] = box[axis];
    if (count == 0) return;
    copy.from += start * static_cast<uint64_t>(strides_[axis] * width);
    if (count > 1) copy.axes.push_back({count, step * strides_[axis] * width, out_strides[axis] * width});
  }
  read(copy.simplified());
}

void BoxReader::read(const Copy& copy) {
  if (std::ranges::equal(copy.axes, copy.packed_at(nullptr).axes, {}, &CopyAxis::to_step, &CopyAxis::to_step)) {
    read_packed(copy.from, copy.row_size, copy.axes, {copy.to, copy.size()});
  } else if (copy.row_size >= long_row_bytes) {
    const size_t slowest = copy.axes.size() - 1;
    for (uint64_t index = 0; index < copy.axes[slowest].count; ++index) read(copy.part(slowest, index, 1).simplified());
  } else if (copy.size() <= tile_bytes) {
    read_through_tile(copy);
  } else {
    const size_t axis = copy.axis_to_halve();
    const uint64_t count = copy.axes[axis].count;
    read(copy.part(axis, 0, count / 2));
    read(copy.part(axis, count / 2, count - count / 2));
  }
}

void BoxReader::read_through_tile(const Copy& copy) {
  const auto tile = tile_.reserve(tile_bytes);
  Copy packed = copy.packed_at(tile.data());
  const Copy simple = packed.simplified();
  read_packed(simple.from, simple.row_size, simple.axes, tile);
  for (size_t axis = 0; axis < copy.axes.size(); ++axis) {
    packed.axes[axis] = {copy.axes[axis].count, packed.axes[axis].to_step, copy.axes[axis].to_step};
  }
  strided_copy(tile.data(), copy.to, copy.row_size, std::move(packed.axes));
}

// To the start of `out`, of which the rest may be overwritten.
void BoxReader::read_packed(uint64_t from, size_t row_size, std::span<const CopyAxis> axes, std::span<std::byte> out) {
  if (axes.size() <= 1) {
    read_rows(axes.empty() ? Rows{from, row_size} : Rows{from, row_size, axes[0].count, axes[0].from_step}, out);
    return;
  }
  if (axes.size() == 2 && is_gathered(axes[0].count, axes[0].from_step) &&
      axes[0].count * static_cast<uint64_t>(std::abs(axes[0].from_step)) <= long_row_bytes) {
    read_short_gathers(from, row_size, axes[0], axes[1], out.data());
    return;
  }
  const auto [count, from_step, to_step] = axes.back();
  for (uint64_t index = 0; index < count; ++index) {
    read_packed(from + index * static_cast<uint64_t>(from_step), row_size, axes.first(axes.size() - 1),
                out.subspan(index * static_cast<uint64_t>(to_step)));
  }
}

// Many at once, since each would cost a search for its frame.
void BoxReader::read_short_gathers(uint64_t from, size_t row_size, CopyAxis inner, CopyAxis outer, std::byte* out) {
  const size_t span = (inner.count - 1) * static_cast<size_t>(std::abs(inner.from_step));
  const size_t before = inner.from_step < 0 ? span : 0;
  const size_t size = span + row_size;
  const auto spans = spans_.reserve(gathered_bytes + IndexedFrame::block_bytes);
  for (uint64_t done = 0; done < outer.count;) {
    const size_t count = std::min(outer.count - done, gathered_bytes / size);
    read_rows({from - before + done * static_cast<uint64_t>(outer.from_step), size, count, outer.from_step}, spans);
    for (size_t at = 0; at < count; ++at, out += outer.to_step)
      gather(&spans[at * size + before], inner.from_step, row_size, inner.count, out);
    done += count;
  }
}

void BoxReader::read_rows(Rows rows, std::span<std::byte> out) {
  while (rows.count > 0) {
    if (const auto poll = array_->options().poll; poll != nullptr && !is_helper_) poll();
    const size_t within = rows.size >= default_frame_size ? 0 : count_within_frame(rows);
    if (within > 0) {
      read_in_frame({rows.offset, rows.size, within, rows.pitch}, out);
    } else {
      read_across_frames(rows.offset, out.first(rows.size));
    }
    const size_t done = std::max<size_t>(within, 1);
    rows.offset += done * static_cast<uint64_t>(rows.pitch);
    rows.count -= done;
    out = out.subspan(done * rows.size);
  }
}

void BoxReader::read_in_frame(const Rows& rows, std::span<std::byte> out) {
  const auto pitch = static_cast<size_t>(std::abs(rows.pitch));
  if (!is_gathered(rows.count, rows.pitch)) {
    frame_->read(rows, out);
    return;
  }
  // With room past its end, a piece is expanded in whole blocks.
  const auto piece = gathered_.reserve(gathered_bytes + 2 * most_gathered_pitch + IndexedFrame::block_bytes);
  for (size_t done = 0; done < rows.count;) {
    const size_t count = std::min(rows.count - done, gathered_bytes / pitch);
    const size_t span = (count - 1) * pitch;
    const size_t before = rows.pitch < 0 ? span : 0;
    const uint64_t first = rows.offset + done * static_cast<uint64_t>(rows.pitch) - before;
    frame_->read({first, span + rows.size}, piece);
    gather(&piece[before], rows.pitch, rows.size, count, &out[done * rows.size]);
    done += count;
  }
}

void BoxReader::read_across_frames(uint64_t offset, std::span<std::byte> out) {
  if (!holds_frames_ && !is_helper_) {
    array_->read(offset, out);
    return;
  }
  read_frames(offset, out, [this](uint64_t at) {
    use_frame_at(at);
    return frame_.get();
  });
}

void BoxReader::use_frame_at(uint64_t offset) {
  if (frame_ && frame_->holds(offset)) return;
  const auto held = held_.upper_bound(offset);
  frame_ = held != held_.end() && held->second->holds(offset) ? held->second : array_->frame_at(offset);
  if (holds_frames_) held_.try_emplace(frame_->end(), frame_);
}

// How many lie wholly in the frame where the first starts.
size_t BoxReader::count_within_frame(const Rows& rows) {
  use_frame_at(rows.offset);
  if (rows.size > frame_->end() - rows.offset) return 0;
  const uint64_t room = rows.pitch < 0 ? rows.offset - frame_->offset() : frame_->end() - rows.offset - rows.size;
  const auto pitch = static_cast<uint64_t>(std::abs(rows.pitch));
  return (rows.count - 1) * pitch <= room ? rows.count : 1 + room / pitch;
}
// NOLINTEND(misc-no-recursion)

}  // namespace streak::array
