// Prints the rates at which pinned memory crosses the bus, to the GPU and from it, in GB/s.
#include <fmt/format.h>

#include <algorithm>
#include <exception>

#include "cuda/gpu/runtime.hpp"
#include "engine/timer.hpp"

namespace streak::cudart {
namespace {

using engine::Clock;
using engine::Seconds;

// Large copies, which are the fastest.
constexpr size_t copy_bytes = 256 * MiB;

double best_rate(void* to, const void* from) {
  Seconds best = Seconds::max();
  for (int pass = 0; pass < 8; ++pass) {
    const auto start = Clock::now();
    check(cudaMemcpy(to, from, copy_bytes, cudaMemcpyDefault), "copy");
    best = std::min<Seconds>(best, Clock::now() - start);
  }
  return copy_bytes / best.count() / 1e9;
}

void print_rates() {
  const PinnedMemory host{copy_bytes};
  DeviceBuffer buffer;
  std::byte* device = buffer.reserve(copy_bytes).data();
  const double upload = best_rate(device, host.bytes().data());
  fmt::print("{:.2f} {:.2f}\n", upload, best_rate(host.bytes().data(), device));
}

}  // namespace
}  // namespace streak::cudart

int main() try { streak::cudart::print_rates(); } catch (const std::exception& error) {
  std::fputs(error.what(), stderr);
  return 1;
}
