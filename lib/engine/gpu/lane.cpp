#include "engine/gpu/lane.hpp"

#include <cstring>

#include <streak/error.hpp>

namespace streak::engine::gpu {
namespace {

void upload(void* to, ByteView from, cudaStream_t stream) {
  check(cudaMemcpyAsync(to, from.data(), from.size(), cudaMemcpyHostToDevice, stream), "copy to the GPU");
}

void download(std::span<std::byte> to, const void* from, cudaStream_t stream) {
  check(cudaMemcpyAsync(to.data(), from, to.size(), cudaMemcpyDeviceToHost, stream), "copy from the GPU");
}

// Lanes pass between threads.
void select(const Card& card) { select_device(card.device); }

}  // namespace

Card::Card(int device_number, size_t lanes) : device{device_number}, ring{lanes * GpuLane::share_bytes}, bus{lanes} {}

// Rounded, so that the values after the lengths are aligned.
size_t GpuLane::pinned_run_count(size_t width) {
  return pinned_run_bytes / (width + sizeof(uint32_t)) / device_alignment * device_alignment;
}

GpuLane::GpuLane(std::shared_ptr<Card> card, size_t index)
    : card_{std::move(card)},
      share_{card_->ring.bytes().subspan(index * share_bytes, share_bytes)},
      pinned_plain_{share_.first(grid_bytes)},
      results_{reinterpret_cast<Results*>(&share_[grid_bytes + pinned_run_bytes])},
      intake_{card_->bus, card_->ring, results_->busy_nanoseconds} {
  plain_buffer = Buffer{pinned_plain_};
  run_buffer = Buffer{share_.subspan(grid_bytes, pinned_run_bytes)};
  frame_.result = card_->ring.for_kernels(&results_->count);
  // Now, so that a full card is reported before any work starts.
  prepare_runs(1, run_capacity(grid_bytes, 1));
  prepare_items(grid_bytes);
  temp_.reserve(usual_temp_bytes);
}

void GpuLane::start_finding(size_t width, size_t size, size_t capacity) {
  select(*card_);
  capacity_ = capacity;
  prepare_pinned_runs(width);
  prepare_items(size);
  intake_.start({static_cast<std::byte*>(frame_.items), size}, width);
}

std::span<std::byte> GpuLane::piece_room() {
  select(*card_);
  return intake_.wait_for_room();
}

bool GpuLane::add_items(ByteView items) {
  select(*card_);
  intake_.add(items);
  if (intake_.has_all()) queue_search();
  return true;
}

std::optional<RunList> GpuLane::finish_finding() {
  select(*card_);
  const size_t count = count_found_runs();
  times_.upload += intake_.take_busy_time();
  if (count > capacity_) return std::nullopt;
  return count <= pinned_runs_.lengths.size() ? pinned_runs_.first(count) : find_again_and_download(count);
}

void GpuLane::start_expanding(const RunList& runs, std::span<std::byte> items) {
  select(*card_);
  prepare_runs(runs.width, runs.count());
  prepare_items(items.size());
  card_->upload.add(upload_, nullptr, [&](cudaStream_t stream) {
    upload(frame_.lengths, std::as_bytes(runs.lengths), stream);
    upload(frame_.values, runs.values, stream);
  });
  card_->kernels.add(kernel_, &upload_, [&](cudaStream_t stream) { launch(expand_runs, frame_, temp_, stream); });
  target_ = items;
  const auto landing = needs_staging(items) ? pinned_plain_.first(items.size()) : items;
  card_->download.add(download_, &kernel_, [&](cudaStream_t stream) { download(landing, frame_.items, stream); });
}

void GpuLane::finish_expanding() {
  select(*card_);
  download_.wait();
  times_.upload += upload_.duration();
  times_.kernels += kernel_.duration();
  times_.download += download_.duration();
  check_items_made(results_->count, frame_.item_count);
  if (needs_staging(target_)) std::memcpy(target_.data(), pinned_plain_.data(), target_.size());
}

void GpuLane::abandon() noexcept {
  // The queues, not this lane's steps: a step that failed half way has no end to wait for.
  card_->bus.drain();
  card_->upload.drain();
  card_->kernels.drain();
  card_->download.drain();
}

size_t GpuLane::count_found_runs() {
  kernel_.wait();
  times_.kernels += kernel_.duration();
  return runs_found(results_->count);
}

// For more runs than the pinned memory holds. Packing them takes far longer than this second search.
RunList GpuLane::find_again_and_download(size_t count) {
  prepare_runs(frame_.width, count);
  queue_search();
  const RunRoom room{run_buffer, frame_.width, count};
  card_->download.add(download_, &kernel_, [&](cudaStream_t stream) {
    download(std::as_writable_bytes(room.lengths), frame_.lengths, stream);
    download(room.values, frame_.values, stream);
  });
  download_.wait();
  times_.kernels += kernel_.duration();
  times_.download += download_.duration();
  return room.first(count);
}

// The kernel writes the runs across the bus. A download could be queued only after a wait for their number.
void GpuLane::prepare_pinned_runs(size_t width) {
  const size_t count = pinned_run_count(width);
  pinned_runs_ = RunRoom{run_buffer, width, count};
  frame_.width = width;
  frame_.lengths = card_->ring.for_kernels(pinned_runs_.lengths.data());
  frame_.values = card_->ring.for_kernels(pinned_runs_.values.data());
  frame_.run_count = static_cast<int64_t>(count);
}

void GpuLane::prepare_runs(size_t width, size_t count) {
  const size_t values_at = round_up(count * sizeof(uint32_t), device_alignment);
  std::byte* memory = runs_.reserve(values_at + count * width);
  frame_.width = width;
  frame_.lengths = reinterpret_cast<uint32_t*>(memory);
  frame_.values = memory + values_at;
  frame_.run_count = static_cast<int64_t>(count);
}

void GpuLane::prepare_items(size_t size) {
  frame_.items = items_.reserve(size);
  frame_.item_count = static_cast<int64_t>(size / frame_.width);
}

void GpuLane::queue_search() {
  kernel_.queue(intake_.stream(), [&](cudaStream_t stream) { launch(find_runs, frame_, temp_, stream); });
}

// The driver stages other memory too, but for one thread at a time.
bool GpuLane::needs_staging(ByteView items) const {
  return !starts_in(pinned_plain_, items) && items.size() <= pinned_plain_.size();
}

}  // namespace streak::engine::gpu
