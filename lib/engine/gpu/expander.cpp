#include "engine/gpu/expander.hpp"

#include <limits>
#include <numeric>

#include "frame/overloaded.hpp"
#include "frame/uncached_copy.hpp"

namespace streak::engine::gpu {
namespace {

constexpr size_t length_bytes = 3 * MiB;
constexpr size_t value_bytes = 2 * MiB;

}  // namespace

void GpuExpander::Shelf::put(ByteView bytes) {
  copy_past_cache(bytes, next());
  used += bytes.size();
}

GpuExpander::GpuExpander(Desk& desk) : desk_{&desk} {
  Carver carver{desk.pinned().bytes()};
  lengths_.room = carver.cut(length_bytes);
  values_.room = carver.cut(value_bytes);
  items_made_ = as_span_of<int64_t>(carver.cut(device_alignment));
  bytes_.room = carver.rest();
}

void GpuExpander::add(const Frame& frame, uint64_t start, ResidentOutput target) {
  desk_->sit_down();
  std::visit(Overloaded{[&](const Fill& fill) { add_fill(fill.part(start, target.size), target); },
                        [&](const Runs& runs) { add_runs(runs, start, target); },
                        [&](const Bytes& bytes) { add_bytes(bytes.plain.subspan(start, target.size), target.data); }},
             frame);
}

void GpuExpander::start_expanding() {
  desk_->sit_down();
  close_stretch();
}

void GpuExpander::finish_expanding() {
  desk_->sit_down();
  clear_shelves();
}

void GpuExpander::abandon() noexcept {
  desk_->drain();
  stretch_.reset();
  items_expected_.clear();
  lengths_.used = values_.used = bytes_.used = 0;
}

// As runs of one value, between the odd bytes at its ends.
void GpuExpander::add_fill(const Fill& fill, ResidentOutput target) {
  const size_t period = fill.pattern().size();
  const size_t width = stretch_ && stretch_->width % period == 0 ? stretch_->width : period;
  std::array<std::byte, max_width> room{};
  const auto bytes_at = [&](size_t at, size_t size) -> ByteView {
    repeat_into(std::span{room}.first(size), fill.part(at, size).pattern());
    return std::span{room}.first(size);
  };
  size_t done = std::min(target.size, -reinterpret_cast<uintptr_t>(target.data) % item_alignment(width));
  add_bytes(bytes_at(0, done), target.data);
  while (target.size - done >= width) {
    const auto length =
        static_cast<uint32_t>(std::min<size_t>((target.size - done) / width, std::numeric_limits<uint32_t>::max()));
    add_list({.width = width, .values = bytes_at(done, width), .lengths = {&length, 1}},
             target.part(done, length * width));
    done += length * width;
  }
  add_bytes(bytes_at(done, target.size - done), target.data + done);
}

void GpuExpander::add_runs(const Runs& runs, size_t start, ResidentOutput target) {
  const size_t head = runs.head.size();
  const auto put_at = [&](std::byte* place) {
    add_bytes(runs.head, place);
    add_list(runs.list, {place + head, runs.size - head - runs.tail.size()});
    add_bytes(runs.tail, place + runs.size - runs.tail.size());
  };
  if (target.size == runs.size && suits_kernels(target.data + head, runs.list.width)) {
    put_at(target.data);
    return;
  }
  close_stretch();
  std::byte* staged = desk_->stage(device_alignment + runs.size) + device_alignment - head;
  put_at(staged);
  close_stretch();
  desk_->queue_copy(target.data, staged + start, target.size);
}

void GpuExpander::add_list(RunList list, ResidentOutput items) {
  const size_t width = list.width;
  if (stretch_ && (stretch_->width != width || stretch_->items.end() != items.data)) close_stretch();
  const auto runs_that_fit = [&] { return std::min(lengths_.left() / sizeof(uint32_t), values_.left() / width); };
  while (list.count() > 0) {
    if (runs_that_fit() < list.count() && lengths_.used > 0) clear_shelves();
    const size_t count = std::min(list.count(), runs_that_fit());
    const auto lengths = list.lengths.first(count);
    const size_t size =
        count == list.count() ? items.size : width * std::accumulate(lengths.begin(), lengths.end(), size_t{0});
    if (!stretch_) {
      stretch_ = {.width = width, .lengths = lengths_.next(), .values = values_.next(), .items = items.part(0, 0)};
    }
    lengths_.put(std::as_bytes(lengths));
    values_.put(list.values.first(count * width));
    stretch_->runs += count;
    stretch_->items.size += size;
    list = {.width = width, .values = list.values.subspan(count * width), .lengths = list.lengths.subspan(count)};
    items = items.part(size, items.size - size);
  }
}

void GpuExpander::add_bytes(ByteView bytes, std::byte* to) {
  for (size_t at = 0; at < bytes.size();) {
    if (bytes_.left() == 0) clear_shelves();
    const ByteView piece = bytes.subspan(at, std::min(bytes.size() - at, bytes_.left()));
    const std::byte* pinned = bytes_.next();
    bytes_.put(piece);
    desk_->queue_copy(to + at, pinned, piece.size());
    at += piece.size();
  }
}

void GpuExpander::close_stretch() {
  if (!stretch_) return;
  const Stretch stretch = *stretch_;
  stretch_.reset();
  if (items_expected_.size() == items_made_.size()) wait_for_stretches();
  int64_t& items_made = items_made_[items_expected_.size()];
  items_made = -1;  // An earlier stretch may have left the very number.
  const int64_t item_count = items_expected_.emplace_back(stretch.items.size / stretch.width);
  std::byte* lengths = desk_->run_room(length_bytes + value_bytes);
  std::byte* values = lengths + length_bytes;
  desk_->queue_copy(lengths, stretch.lengths, stretch.runs * sizeof(uint32_t));
  desk_->queue_copy(values, stretch.values, stretch.runs * stretch.width);
  desk_->queue_kernel(expand_runs, {.width = stretch.width,
                                    .items = stretch.items.data,
                                    .item_count = item_count,
                                    .values = values,
                                    .lengths = reinterpret_cast<uint32_t*>(lengths),
                                    .run_count = static_cast<int64_t>(stretch.runs),
                                    .result = desk_->pinned().for_kernels(&items_made)});
}

void GpuExpander::wait_for_stretches() {
  desk_->wait();
  for (size_t index = 0; index < items_expected_.size(); ++index)
    check_items_made(items_made_[index], items_expected_[index]);
  items_expected_.clear();
}

void GpuExpander::clear_shelves() {
  close_stretch();
  wait_for_stretches();
  lengths_.used = values_.used = bytes_.used = 0;
}

}  // namespace streak::engine::gpu
