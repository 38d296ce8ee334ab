// Brings a frame's items to the device in pieces, while they are still in the host's cache. A whole frame for each
// lane is more than the cache holds, so every byte would be written to DRAM and read back.
#pragma once

#include <array>
#include <atomic>
#include <list>
#include <mutex>
#include <thread>

#include "engine/engine.hpp"
#include "engine/gpu/kernels.hpp"
#include "engine/gpu/resources.hpp"

namespace streak::engine::gpu {

// Two rooms of pinned memory. The GPU pulls a piece from one while the next is made in the other.
class Dock {
 public:
  // Smaller pieces cost more in launches than they save in the cache.
  static constexpr size_t room_bytes = 1 * MiB;
  static constexpr size_t pinned_bytes = 2 * room_bytes;

  explicit Dock(std::span<std::byte> pinned) : pinned_{pinned} {}

  bool is_open_at(const std::byte* place) const { return place == open_room().data(); }
  std::span<std::byte> wait_for_room() const;
  // Keeps the open room shut until `stream` has done its work so far, and opens the other.
  void turn(cudaStream_t stream);

  std::thread::id last_user;

 private:
  std::span<std::byte> open_room() const { return pinned_.subspan(open_ * room_bytes, room_bytes); }

  std::span<std::byte> pinned_;
  std::array<Event, 2> emptied_{make_event(cudaEventDisableTiming), make_event(cudaEventDisableTiming)};
  size_t open_ = 0;
};

// What the intakes of one card share.
class Bus {
 public:
  // There must be a dock for each intake.
  explicit Bus(size_t docks);

  // Moves a dock to `holder`: if it can, the one that is in the calling thread's cache.
  void lend_dock(std::list<Dock>& holder);
  void take_back(std::list<Dock>& holder);

  const PinnedMemory& dock_memory() const { return dock_memory_; }
  cudaStream_t next_stream() { return streams_[turn_++ % streams_.size()].get(); }
  unsigned long long* counted_until() const { return counted_until_; }
  void drain() const noexcept;

 private:
  PinnedMemory dock_memory_;
  std::mutex mutex_;
  std::list<Dock> idle_docks_;     // The longest idle first.
  std::array<Stream, 8> streams_;  // As many as CUDA keeps independent by default.
  std::atomic<size_t> turn_ = 0;
  DeviceBuffer meter_memory_;
  unsigned long long* counted_until_;
};

// One lane's way in.
class Intake {
 public:
  // `busy_nanoseconds` lies in `ring`.
  Intake(Bus& bus, const PinnedMemory& ring, uint64_t& busy_nanoseconds);

  // Of a frame that is to fill `target`, in device memory.
  void start(std::span<std::byte> target, size_t width);
  std::span<std::byte> wait_for_room() const { return dock_.front().wait_for_room().first(piece_bytes_); }
  // Items in the room or in the ring are pulled from there; others are copied to the rooms first.
  void add(ByteView items);

  bool has_all() const { return target_.empty(); }
  // Work that is queued here follows the items.
  cudaStream_t stream() const { return stream_; }
  // Only between frames.
  Seconds take_busy_time();

 private:
  void add_from_elsewhere(ByteView piece);
  void pull_from_room(ByteView piece);
  void queue_pull(const PinnedMemory& memory, ByteView piece);

  Bus* bus_;
  const PinnedMemory* ring_;
  uint64_t* busy_nanoseconds_;
  std::list<Dock> dock_;  // One, from a frame's start to its last piece.
  size_t piece_bytes_ = 0;
  cudaStream_t stream_ = nullptr;
  std::span<std::byte> target_;  // What is left of it.
};

}  // namespace streak::engine::gpu
