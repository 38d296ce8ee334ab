#include "engine/gpu/intake.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

namespace streak::engine::gpu {

std::span<std::byte> Dock::wait_for_room() const {
  check(cudaEventSynchronize(emptied_[open_].get()), "copy to the GPU");
  return open_room();
}

void Dock::turn(cudaStream_t stream) {
  check(cudaEventRecord(emptied_[open_].get(), stream), "order work on the GPU");
  open_ = 1 - open_;
}

Bus::Bus(size_t docks)
    : dock_memory_{docks * Dock::pinned_bytes},
      counted_until_{reinterpret_cast<unsigned long long*>(meter_memory_.reserve(sizeof(*counted_until_)))} {
  for (size_t index = 0; index < docks; ++index) {
    idle_docks_.emplace_back(dock_memory_.bytes().subspan(index * Dock::pinned_bytes, Dock::pinned_bytes));
  }
  for (Stream& stream : streams_) stream = make_stream();
  check(cudaMemsetAsync(counted_until_, 0, sizeof(*counted_until_), streams_[0].get()), "clear GPU memory");
  check(cudaStreamSynchronize(streams_[0].get()), "clear GPU memory");
}

void Bus::lend_dock(std::list<Dock>& holder) {
  const auto user = std::this_thread::get_id();
  const std::scoped_lock lock{mutex_};
  auto dock = std::ranges::find(idle_docks_, user, &Dock::last_user);
  if (dock == idle_docks_.end()) dock = idle_docks_.begin();  // The least likely to be missed.
  dock->last_user = user;
  holder.splice(holder.end(), idle_docks_, dock);
}

void Bus::take_back(std::list<Dock>& holder) {
  const std::scoped_lock lock{mutex_};
  idle_docks_.splice(idle_docks_.end(), holder);
}

void Bus::drain() const noexcept {
  for (const Stream& stream : streams_) std::ignore = cudaStreamSynchronize(stream.get());
}

Intake::Intake(Bus& bus, const PinnedMemory& ring, uint64_t& busy_nanoseconds)
    : bus_{&bus}, ring_{&ring}, busy_nanoseconds_{&busy_nanoseconds} {
  busy_nanoseconds = 0;
}

void Intake::start(std::span<std::byte> target, size_t width) {
  if (dock_.empty()) bus_->lend_dock(dock_);  // A frame that failed half way has left its own.
  const size_t unit = width * pull_alignment;
  piece_bytes_ = Dock::room_bytes / unit * unit;
  stream_ = bus_->next_stream();
  target_ = target;
}

void Intake::add(ByteView items) {
  if (dock_.front().is_open_at(items.data())) {
    pull_from_room(items);
  } else {
    for (size_t at = 0; at < items.size(); at += piece_bytes_) {
      add_from_elsewhere(items.subspan(at, std::min(piece_bytes_, items.size() - at)));
    }
  }
  if (has_all()) bus_->take_back(dock_);
}

Seconds Intake::take_busy_time() {
  return std::chrono::duration<uint64_t, std::nano>{std::exchange(*busy_nanoseconds_, 0)};
}

void Intake::add_from_elsewhere(ByteView piece) {
  if (starts_in(ring_->bytes(), piece)) {
    queue_pull(*ring_, piece);
    return;
  }
  const auto room = wait_for_room().first(piece.size());
  std::memcpy(room.data(), piece.data(), piece.size());
  pull_from_room(room);
}

void Intake::pull_from_room(ByteView piece) {
  queue_pull(bus_->dock_memory(), piece);
  dock_.front().turn(stream_);
}

void Intake::queue_pull(const PinnedMemory& memory, ByteView piece) {
  const BusMeter meter{.counted_until = bus_->counted_until(), .busy = ring_->for_kernels(busy_nanoseconds_)};
  check(pull(target_.data(), memory.for_kernels(piece.data()), piece.size(), meter, stream_), "copy to the GPU");
  target_ = target_.subspan(piece.size());
}

}  // namespace streak::engine::gpu
