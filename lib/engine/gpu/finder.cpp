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

// In whole blocks of runs, which keep the values and the next list aligned.
size_t room_bytes(size_t runs, size_t width) { return round_up(runs, device_alignment) * (width + sizeof(uint32_t)); }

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
  next_search_ = stretch_ = 0;
  join_into_stretches();
  if (batch.empty()) return;

  // As much room on the device as there is pinned, shared out by size.
  Carver carver{{desk_->run_room(runs_.size()), runs_.size()}};
  const auto batch_size = static_cast<size_t>(batch.back().items.end() - batch[0].items.data);
  for (size_t index = 0; index < stretches_.size(); ++index) {
    Stretch& stretch = stretches_[index];
    const size_t share = runs_.size() * stretch.items.size / batch_size;
    const size_t block = room_bytes(1, stretch.width);
    stretch.on_device = RunRoom{carver.cut(share / block * block), stretch.width};
    queue_search(stretch.items, stretch.on_device, counts_[index]);
  }
}

void GpuFinder::start_fetching_runs() {
  desk_->sit_down();
  desk_->wait();
  Carver carver{runs_};
  for (size_t index = 0; index < stretches_.size(); ++index) {
    Stretch& stretch = stretches_[index];
    const size_t count = runs_found(counts_[index]);
    if (count > stretch.on_device.lengths.size()) continue;
    const RunRoom room = RunRoom{carver.cut(room_bytes(count, stretch.width)), stretch.width}.up_to(count);
    desk_->queue_copy(room.lengths.data(), stretch.on_device.lengths.data(), room.lengths.size_bytes());
    desk_->queue_copy(room.values.data(), stretch.on_device.values.data(), room.values.size());
    stretch.fetched.emplace(room);
  }
}

std::optional<RunList> GpuFinder::next_runs() {
  if (next_search_ == 0) {
    desk_->sit_down();
    desk_->wait();
  }
  if (stretch_ + 1 < stretches_.size() && stretches_[stretch_ + 1].first_search == next_search_) ++stretch_;
  const Search& search = batch_[next_search_++];
  auto& fetched = stretches_[stretch_].fetched;
  if (!fetched) return find(search);
  const RunList runs = fetched->cut(search.items.size / search.width);
  return runs.count() <= search.capacity ? std::optional{runs} : std::nullopt;
}

std::optional<RunList> GpuFinder::find(const Search& search) {
  desk_->sit_down();
  const size_t size = room_bytes(search.capacity, search.width);
  const RunRoom on_device{{desk_->run_room(size), size}, search.width};
  queue_search(search.items, on_device, counts_.back());
  desk_->wait();
  const size_t count = runs_found(counts_.back());
  if (count > search.capacity) return std::nullopt;
  const RunRoom room{lone_runs_, search.width, count};
  download(on_device.lengths.data(), std::as_writable_bytes(room.lengths));
  download(on_device.values.data(), room.values);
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

void GpuFinder::queue_search(ResidentInput items, const RunRoom& on_device, int64_t& count) {
  DeviceFrame frame{.width = on_device.width,
                    .items = const_cast<std::byte*>(items.data),  // Only read.
                    .item_count = static_cast<int64_t>(items.size / on_device.width),
                    .values = on_device.values.data(),
                    .lengths = on_device.lengths.data(),
                    .run_count = std::ssize(on_device.lengths),
                    .result = desk_->pinned().for_kernels(&count)};
  if (!suits_kernels(items.data, frame.width)) {
    frame.items = desk_->stage(items.size);
    desk_->queue_copy(frame.items, items.data, items.size);
  }
  desk_->queue_kernel(find_runs, frame);
}

// The driver relays copies to ordinary memory too, but for one thread at a time.
void GpuFinder::download(const void* from, std::span<std::byte> to) {
  for (size_t at = 0; at < to.size(); at += relay_.size()) {
    const size_t size = std::min(relay_.size(), to.size() - at);
    desk_->queue_copy(relay_.data(), static_cast<const std::byte*>(from) + at, size);
    desk_->wait();
    std::memcpy(&to[at], relay_.data(), size);
  }
}

}  // namespace streak::engine::gpu
