#include "engine/gpu/finder.hpp"

#include <cstring>

#include <streak/error.hpp>

namespace streak::engine::gpu {
namespace {

constexpr size_t max_parcels = 64 * max_batch_frames;
constexpr size_t sample_bytes = 20 * KiB * max_batch_frames;
constexpr size_t relay_bytes = 1 * MiB;
constexpr size_t count_bytes = 1 * KiB;
static_assert((max_batch_frames + 1) * sizeof(int64_t) <= count_bytes);

template <class T>
std::span<T> as_span_of(std::span<std::byte> bytes) {
  return {reinterpret_cast<T*>(bytes.data()), bytes.size() / sizeof(T)};
}

size_t checked_count(int64_t count) {
  if (count < 1) throw Error{"the GPU found no runs in a frame"};
  return static_cast<size_t>(count);
}

}  // namespace

GpuFinder::GpuFinder(Desk& desk) : desk_{&desk} {
  Carver carver{desk.pinned().bytes()};
  counts_ = as_span_of<int64_t>(carver.cut(count_bytes));
  parcels_ = as_span_of<Parcel>(carver.cut(max_parcels * sizeof(Parcel)));
  samples_ = carver.cut(sample_bytes);
  relay_ = carver.cut(relay_bytes);
  runs_ = carver.rest();
}

void GpuFinder::start_gathering(std::span<const ResidentInput> parts) {
  desk_->sit_down();
  gathered_.clear();
  Carver carver{samples_};
  for (const ResidentInput& part : parts) {
    const size_t padded = round_up(part.size, pull_alignment);
    if (gathered_.size() == max_parcels || padded > carver.rest().size()) throw std::length_error{"too many samples"};
    const auto room = carver.cut(padded).first(part.size);
    parcels_[gathered_.size()] = {.to = desk_->pinned().for_kernels(room.data()), .from = part.data, .size = part.size};
    gathered_.emplace_back(room);
  }
  check(send_parcels(desk_->pinned().for_kernels(parcels_.data()), parts.size(), desk_->stream()), "launch a kernel");
}

std::span<const ByteView> GpuFinder::finish_gathering() {
  desk_->sit_down();
  desk_->wait();
  return gathered_;
}

void GpuFinder::start_finding(std::span<const Search> batch) {
  desk_->sit_down();
  batch_.assign(batch.begin(), batch.end());
  next_search_ = next_stretch_ = 0;
  join_into_stretches();

  Carver carver{runs_};
  size_t items_left = 0;
  for (const Stretch& stretch : stretches_) items_left += stretch.items.size;
  const PinnedMemory& pinned = desk_->pinned();
  for (size_t index = 0; index < stretches_.size(); ++index) {
    Stretch& stretch = stretches_[index];
    // Each gets room by its size. Whole blocks of runs keep every list aligned.
    const size_t run_bytes = stretch.width + sizeof(uint32_t);
    const size_t share = carver.rest().size() * stretch.items.size / items_left;
    const size_t capacity = share / run_bytes / device_alignment * device_alignment;
    items_left -= stretch.items.size;
    stretch.room = RunRoom{carver.cut(capacity * run_bytes), stretch.width};
    queue_search(stretch.items, {.width = stretch.width,
                                 .values = pinned.for_kernels(stretch.room.values.data()),
                                 .lengths = pinned.for_kernels(stretch.room.lengths.data()),
                                 .run_count = static_cast<int64_t>(capacity),
                                 .result = pinned.for_kernels(&counts_[index])});
  }
}

std::optional<RunList> GpuFinder::next_runs() {
  if (next_search_ == 0) {
    desk_->sit_down();
    desk_->wait();
  }
  if (next_stretch_ < stretches_.size() && stretches_[next_stretch_].first_search == next_search_)
    open(next_stretch_++);
  const Search& search = batch_[next_search_++];
  if (!cutter_) return find(search);
  const RunList runs = cutter_->cut(search.items.size / search.width);
  return runs.count() <= search.capacity ? std::optional{runs} : std::nullopt;
}

std::optional<RunList> GpuFinder::find(const Search& search) {
  desk_->sit_down();
  const size_t values_at = round_up(search.capacity * sizeof(uint32_t), device_alignment);
  std::byte* lengths = desk_->run_room(values_at + search.capacity * search.width);
  queue_search(search.items, {.width = search.width,
                              .values = lengths + values_at,
                              .lengths = reinterpret_cast<uint32_t*>(lengths),
                              .run_count = static_cast<int64_t>(search.capacity),
                              .result = desk_->pinned().for_kernels(&counts_.back())});
  desk_->wait();
  const size_t count = checked_count(counts_.back());
  if (count > search.capacity) return std::nullopt;
  const RunRoom room{lone_runs_, search.width, count};
  download(lengths, std::as_writable_bytes(room.lengths));
  download(lengths + values_at, room.values);
  return room.first(count);
}

ByteView GpuFinder::download(ResidentInput bytes, Buffer& room) {
  desk_->sit_down();
  const auto copy = room.reserve_whole(bytes.size);
  download(bytes.data, copy);
  return copy;
}

// Items that have to be staged stay apart, so that the stage need hold only one frame.
void GpuFinder::join_into_stretches() {
  stretches_.clear();
  for (size_t index = 0; index < batch_.size(); ++index) {
    const auto& [items, width, capacity] = batch_[index];
    if (index > 0 && stretches_.back().width == width && stretches_.back().items.end() == items.data &&
        suits_kernels(items.data, width)) {
      stretches_.back().items.size += items.size;
    } else {
      stretches_.push_back({.items = items, .width = width, .first_search = index});
    }
  }
}

// `frame` lacks the items.
void GpuFinder::queue_search(ResidentInput items, DeviceFrame frame) {
  frame.items = const_cast<std::byte*>(items.data);  // Only read.
  frame.item_count = static_cast<int64_t>(items.size / frame.width);
  if (!suits_kernels(items.data, frame.width)) {
    frame.items = desk_->stage(items.size);
    desk_->queue_copy(frame.items, items.data, items.size);
  }
  desk_->queue_kernel(find_runs, frame);
}

void GpuFinder::open(size_t stretch) {
  const RunRoom& room = stretches_[stretch].room;
  const size_t count = checked_count(counts_[stretch]);
  cutter_ = count <= room.lengths.size() ? std::optional<RunCutter>{room.up_to(count)} : std::nullopt;
}

// The driver relays copies to ordinary memory too, but for one thread at a time.
void GpuFinder::download(const std::byte* from, std::span<std::byte> to) {
  for (size_t at = 0; at < to.size(); at += relay_.size()) {
    const size_t size = std::min(relay_.size(), to.size() - at);
    desk_->queue_copy(relay_.data(), from + at, size);
    desk_->wait();
    std::memcpy(&to[at], relay_.data(), size);
  }
}

}  // namespace streak::engine::gpu
