#pragma once

#include "engine/gpu/desk.hpp"
#include "frame/run_cursor.hpp"

namespace streak::engine::gpu {

// Searches that follow on from each other, at one width, are one stretch and take one launch. The host cuts the
// stretch's runs apart.
class GpuFinder final : public Finder {
 public:
  explicit GpuFinder(Desk& desk);

  void start_gathering(std::span<const ResidentInput> parts) override;
  std::span<const ByteView> finish_gathering() override;
  void start_finding(std::span<const Search> batch) override;
  void start_fetching_runs() override;
  std::optional<RunList> next_runs() override;
  std::optional<RunList> find(const Search& search) override;
  ByteView download(ResidentInput bytes, Buffer& room) override;
  void abandon() noexcept override { desk_->drain(); }

 private:
  struct Stretch {
    ResidentInput items;
    size_t width = 1;
    size_t first_search = 0;
    RunRoom on_device;
    std::optional<RunCutter> fetched;  // Nothing if its runs did not fit their room.
  };

  void join_into_stretches();
  void queue_search(ResidentInput items, const RunRoom& on_device, int64_t& count);
  void download(const void* from, std::span<std::byte> to);

  Desk* desk_;
  // The desk's pinned memory.
  std::span<int64_t> counts_;  // One for each stretch, and the last for `find`.
  std::span<Parcel> parcels_;
  std::span<std::byte> samples_;
  std::span<std::byte> relay_;  // For downloads to ordinary memory.
  std::span<std::byte> runs_;

  std::vector<ByteView> gathered_;
  std::vector<Search> batch_;
  std::vector<Stretch> stretches_;
  size_t next_search_ = 0;
  size_t stretch_ = 0;  // That of the next search, or the one before.
  Buffer lone_runs_;
};

}  // namespace streak::engine::gpu
