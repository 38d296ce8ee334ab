#pragma once

#include <utility>

#include "engine/engine.hpp"
#include "engine/gpu/intake.hpp"
#include "engine/gpu/kernels.hpp"
#include "engine/gpu/queue.hpp"

namespace streak::engine::gpu {

// What the lanes of one engine share. A frame that is searched stays on one of the bus's streams. Frames that are
// expanded pass through the queues: while one is uploaded, another is in the kernels and a third is downloaded.
struct Card {
  Card(int device_number, size_t lanes);

  size_t pinned_bytes() const { return ring.bytes().size() + bus.dock_memory().bytes().size(); }

  int device;
  PinnedMemory ring;
  Bus bus;
  Queue upload;
  Queue kernels;
  Queue download;
};

class GpuLane final : public Lane {
 public:
  // Runs that need more than their pinned share are copied from ordinary memory. Packing so many takes far longer.
  static constexpr size_t pinned_run_bytes = 732 * KiB;
  static constexpr size_t share_bytes = grid_bytes + pinned_run_bytes + 4 * KiB;
  static constexpr size_t pinned_bytes = share_bytes + Dock::pinned_bytes;

  static size_t pinned_run_count(size_t width);

  // Uses the `index`th share of the card's ring.
  GpuLane(std::shared_ptr<Card> card, size_t index);
  ~GpuLane() override { abandon(); }

  void start_finding(size_t width, size_t size, size_t capacity) override;
  std::span<std::byte> piece_room() override;
  bool add_items(ByteView items) override;
  std::optional<RunList> finish_finding() override;
  void start_expanding(const RunList& runs, std::span<std::byte> items) override;
  void finish_expanding() override;
  void abandon() noexcept override;
  GpuTimes take_gpu_times() override { return std::exchange(times_, {}); }

  size_t device_bytes() const { return items_.capacity() + runs_.capacity() + temp_.capacity(); }

 private:
  // The kernels write these across the bus, which saves copies.
  struct Results {
    int64_t count;  // Of runs found, or of items made.
    uint64_t busy_nanoseconds;
  };

  size_t count_found_runs();
  RunList find_again_and_download(size_t count);
  void prepare_pinned_runs(size_t width);
  void prepare_runs(size_t width, size_t count);
  void prepare_items(size_t size);
  void queue_search();
  bool needs_staging(ByteView items) const;

  std::shared_ptr<Card> card_;
  std::span<std::byte> share_;  // Of the ring: items, then runs, then results.
  std::span<std::byte> pinned_plain_;
  Results* results_;
  Intake intake_;
  DeviceBuffer items_;
  DeviceBuffer runs_;
  DeviceBuffer temp_;
  DeviceFrame frame_;
  size_t capacity_ = 0;          // Of the search under way.
  RunRoom pinned_runs_;          // Likewise.
  std::span<std::byte> target_;  // Of the expansion under way.
  Step upload_;
  Step kernel_;
  Step download_;
  GpuTimes times_;
};

}  // namespace streak::engine::gpu
