#include "runs/indexed_frame.hpp"

namespace streak {
namespace {

// Runs are indexed in groups. A finer index takes longer to build than the frame does to unpack.
constexpr size_t group_runs = 4;

template <size_t Width>
void store_block(std::byte* to, const std::byte* value) {
  using Vector [[gnu::vector_size(16)]] = uint64_t;
  uint64_t word = 0;
  std::memcpy(&word, value, Width);
  word *= UINT64_MAX / (UINT64_MAX >> (64 - 8 * Width));
  const Vector vector{word, word};
  for (size_t at = 0; at < IndexedFrame::block_bytes; at += sizeof vector) std::memcpy(to + at, &vector, sizeof vector);
}

}  // namespace

IndexedFrame::IndexedFrame(const Frame& frame, uint64_t offset)
    : offset_{offset}, end_{offset + plain_size(frame)}, frame_{frame} {
  if (const auto* runs = std::get_if<Runs>(&frame)) keep(*runs);
  if (const auto* bytes = std::get_if<Bytes>(&frame)) {
    memory_size_ = bytes->plain.size();
    memory_ = std::make_unique_for_overwrite<std::byte[]>(memory_size_);
    frame_ = Bytes{copy_into({memory_.get(), memory_size_}, bytes->plain)};
  }
}

void IndexedFrame::keep(const Runs& runs) {
  const RunList& list = runs.list;
  const size_t items = runs.layout().items_size(runs.size) / list.width;
  shift_ = static_cast<int>(std::bit_width(group_runs * items / list.count()));  // A place for one or two groups.
  const size_t place_count = (items >> shift_) + 1;
  const size_t place_bytes = (place_count + 1) * sizeof(RunPlace);
  memory_size_ = place_bytes + list.lengths.size_bytes() + list.values.size() + runs.head.size() + runs.tail.size();
  memory_ = std::make_unique_for_overwrite<std::byte[]>(memory_size_);
  BumpAllocator memory{{memory_.get(), memory_size_}};
  const auto places = as_span_of<RunPlace>(memory.allocate(place_bytes));
  const auto copy = [&](ByteView bytes) { return copy_into(memory.allocate(bytes.size()), bytes); };
  const auto lengths = as_span_of<uint32_t>(copy(std::as_bytes(list.lengths)));
  frame_ = Runs{.size = runs.size,
                .head = copy(runs.head),
                .list = {list.width, copy(list.values), lengths},
                .tail = copy(runs.tail)};

  // Each group claims the next place, and a later one takes it over unless the group has reached it.
  size_t next = 0;
  uint32_t end = 0;
  const auto add_group = [&, shift = shift_](size_t first, size_t count) {
    const RunPlace place{static_cast<uint32_t>(first), end + lengths[first]};
    for (const uint32_t length : lengths.subspan(first, count)) end += length;
    const size_t reached = ((end - 1) >> shift) + 1;
    do {
      places[next] = place;
    } while (++next < reached);
    next = reached;
  };
  size_t first = 0;
  for (; first + group_runs < lengths.size(); first += group_runs) add_group(first, group_runs);
  add_group(first, lengths.size() - first);
  places_ = places.first(next);
}

template <size_t Width>
bool IndexedFrame::read_whole_items(const Runs& runs, const Rows& rows, std::span<std::byte> out) const {
  const uint64_t start = rows.offset - offset_ - runs.head.size();
  const uint64_t last = start + (rows.count - 1) * static_cast<uint64_t>(rows.pitch);
  const size_t items_size = runs.layout().items_size(runs.size);
  const bool are_whole = (start | rows.size | static_cast<uint64_t>(rows.pitch)) % Width == 0 &&
                         rows.size <= items_size && std::max(start, last) <= items_size - rows.size;
  if (!are_whole) return false;
  const size_t with_room = std::min(rows.count, (out.size() - std::min(out.size(), block_bytes)) / rows.size);
  expand_rows<Width>(runs, {start, rows.size, with_room, rows.pitch}, out.data());
  for (size_t row = with_room; row < rows.count; ++row) {
    const uint64_t own = start + row * static_cast<uint64_t>(rows.pitch);
    const size_t body = rows.size - std::min(rows.size, block_bytes);
    if (body > 0) expand_rows<Width>(runs, {own, body}, &out[row * rows.size]);
    std::array<std::byte, 2 * block_bytes> rest;
    expand_rows<Width>(runs, {own + body, rows.size - body}, rest.data());
    std::copy_n(rest.begin(), rows.size - body, &out[row * rows.size + body]);
  }
  return true;
}

template <size_t Width>
void IndexedFrame::expand_rows(const Runs& runs, const Rows& rows, std::byte* out) const {
  // In locals, since a store of bytes might change any member.
  const RunPlace* const places = places_.data();
  const uint32_t* const lengths = runs.list.lengths.data();
  const std::byte* const values = runs.list.values.data();
  const int shift = shift_;
  const size_t size = rows.size;
  const auto pitch = static_cast<size_t>(rows.pitch / static_cast<int64_t>(Width));
  size_t first = rows.offset / Width;
  for (std::byte *row = out, *const rows_end = row + rows.count * size; row < rows_end; row += size, first += pitch) {
    size_t run = places[first >> shift].run;
    size_t end = places[first >> shift].end;
    while (end <= first) end += lengths[++run];
    for (size_t at = 0;; end += lengths[++run]) {
      const size_t stop = std::min((end - first) * Width, size);
      do {
        store_block<Width>(row + at, values + run * Width);
        at += block_bytes;
      } while (at < stop);
      if (stop == size) break;
      at = stop;
    }
  }
}

bool IndexedFrame::add_runs(uint64_t offset, uint64_t size, size_t width, FrameBuilder& out) const {
  const uint64_t start = offset - offset_;
  if (const auto* fill = std::get_if<Fill>(&frame_); fill != nullptr && width % fill->pattern().size() == 0) {
    out.add_fill(fill->part(start, size));
    return true;
  }
  const auto* runs = std::get_if<Runs>(&frame_);
  if (runs == nullptr || runs->layout() != Layout{width, start % width}) return false;
  const size_t last = (start + size) / width;
  size_t item = start / width;
  for (auto [run, end] = places_[item >> shift_];; end += runs->list.lengths[++run]) {
    if (end <= item) continue;
    out.add_run(runs->list.value(run).data(), std::min<size_t>(end, last) - item);
    item = end;
    if (item >= last) return true;
  }
}

void IndexedFrame::read(const Rows& rows, std::span<std::byte> out) const {
  const auto* runs = std::get_if<Runs>(&frame_);
  const size_t width = runs ? runs->list.width : 0;
  const bool is_done =
      (width == 1 && read_whole_items<1>(*runs, rows, out)) || (width == 2 && read_whole_items<2>(*runs, rows, out)) ||
      (width == 4 && read_whole_items<4>(*runs, rows, out)) || (width == 8 && read_whole_items<8>(*runs, rows, out));
  for (size_t row = 0; row < rows.count && !is_done; ++row) {
    const uint64_t start = rows.offset + row * static_cast<uint64_t>(rows.pitch) - offset_;
    const auto target = out.subspan(row * rows.size, rows.size);
    if (runs) {
      const size_t item = (start - std::min<uint64_t>(start, runs->head.size())) / width;
      read_runs(*runs, places_[std::min(item >> shift_, places_.size() - 1)], start, target);
    } else {
      read_frame(frame_, start, target);
    }
  }
}

}  // namespace streak
