#pragma once

#include "engine/gpu/desk.hpp"

namespace streak::engine::gpu {

// Runs and fills that follow on from each other, at one width, are joined into one list in pinned memory. Such a
// stretch takes one upload and one launch.
class GpuExpander final : public Expander {
 public:
  explicit GpuExpander(Desk& desk);

  void add(const Frame& frame, uint64_t start, ResidentOutput target) override;
  void start_expanding() override;
  void finish_expanding() override;
  void abandon() noexcept override;

 private:
  // A part of the desk's pinned memory, which fills from the front until the GPU has read it all.
  struct Shelf {
    size_t left() const { return room.size() - used; }
    std::byte* next() const { return room.data() + used; }
    void put(ByteView bytes);

    std::span<std::byte> room;
    size_t used = 0;
  };

  struct Stretch {
    size_t width = 1;
    const std::byte* lengths = nullptr;
    const std::byte* values = nullptr;
    size_t runs = 0;
    ResidentOutput items;
  };

  void add_fill(const Fill& fill, ResidentOutput target);
  void add_runs(const Runs& runs, size_t start, ResidentOutput target);
  void add_list(RunList list, ResidentOutput items);
  void add_bytes(ByteView bytes, std::byte* to);
  void close_stretch();
  void wait_for_stretches();
  void clear_shelves();

  Desk* desk_;
  std::span<int64_t> items_made_;  // By each stretch since the shelves were cleared.
  std::vector<int64_t> items_expected_;
  Shelf lengths_;
  Shelf values_;
  Shelf bytes_;
  std::optional<Stretch> stretch_;
};

}  // namespace streak::engine::gpu
