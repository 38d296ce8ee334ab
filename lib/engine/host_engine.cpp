#include "engine/host_engine.hpp"

namespace streak::engine {
namespace {

class HostLane final : public Lane {
 public:
  explicit HostLane(const HostKernels& kernels) : kernels_{kernels} {}

  void start_finding(size_t width, size_t /*size*/, size_t capacity) override {
    room_ = RunRoom{run_buffer, width, capacity};
    runs_ = 0;
  }

  std::span<std::byte> piece_room() override {
    return piece_.reserve(kernels_.piece_bytes / room_.width * room_.width);
  }

  bool add_items(ByteView items) override {
    if (!runs_) return false;
    // If the last run goes on in this piece, it is found again in the same place, and gets its old length added.
    const bool goes_on =
        *runs_ > 0 && std::ranges::equal(room_.first(*runs_).value(*runs_ - 1), items.first(room_.width));
    const size_t first = *runs_ - (goes_on ? 1 : 0);
    const uint32_t carried = goes_on ? room_.lengths[first] : 0;
    runs_ = first < room_.lengths.size() ? kernels_.find(items, room_.from(first)) : std::nullopt;
    if (!runs_) return false;
    room_.lengths[first] += carried;
    *runs_ += first;
    return true;
  }

  std::optional<RunList> finish_finding() override { return runs_ ? std::optional{room_.first(*runs_)} : std::nullopt; }

  void start_expanding(const RunList& runs, std::span<std::byte> items) override { kernels_.expand(runs, items); }
  void finish_expanding() override {}

 private:
  HostKernels kernels_;
  Buffer piece_;
  RunRoom room_;
  std::optional<size_t> runs_;  // So far; nothing once the frame is dense.
};

}  // namespace

Engine make_host_engine(std::string name, const HostKernels& kernels, size_t threads) {
  Engine engine{.name = std::move(name), .detail = kernels.name, .piece_bytes = kernels.piece_bytes};
  // The spare lanes hold finished frames that wait behind a slow one.
  const size_t lanes = threads + threads / 2;
  for (size_t i = 0; i < lanes; ++i) engine.lanes.push_back(std::make_unique<HostLane>(kernels));
  return engine;
}

}  // namespace streak::engine
