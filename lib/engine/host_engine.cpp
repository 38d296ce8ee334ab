#include "engine/host_engine.hpp"

namespace streak::engine {
namespace {

class HostLane final : public Lane {
 public:
  explicit HostLane(const HostKernels& kernels) : kernels_{kernels} {}

  void start_finding(ByteView items, size_t width, size_t capacity) override {
    const RunRoom room{run_buffer, width, capacity};
    const auto count = kernels_.find(items, room);
    found_ = count ? std::optional{room.first(*count)} : std::nullopt;
  }
  std::optional<RunList> finish_finding() override { return found_; }

  void start_expanding(const RunList& runs, std::span<std::byte> items) override { kernels_.expand(runs, items); }
  void finish_expanding() override {}

 private:
  HostKernels kernels_;
  std::optional<RunList> found_;
};

}  // namespace

Engine make_host_engine(std::string name, const HostKernels& kernels, size_t threads) {
  Engine engine{.name = std::move(name), .detail = kernels.name};
  // The spare lanes hold finished frames that wait behind a slow one.
  const size_t lanes = threads + threads / 2;
  for (size_t i = 0; i < lanes; ++i) engine.lanes.push_back(std::make_unique<HostLane>(kernels));
  return engine;
}

}  // namespace streak::engine
