#include "runs/gpu/device_runs.hpp"

namespace streak {
namespace {

// Calls launch(temp, temp_bytes, total), and waits for that number.
template <class Launch>
int64_t launch_for_total(cudaStream_t stream, const Launch& launch) {
  cudart::refuse_capture(stream);
  const cudart::PooledPinnedMemory total{sizeof(int64_t)};
  cudart::launch_with_scratch(stream,
                              [&](void* temp, size_t& size) { return launch(temp, size, total.get<int64_t>()); });
  cudart::wait_for(stream);
  return *total.get<int64_t>();
}

int64_t room_for_usual_runs(int64_t items) {
  constexpr uint64_t usual_run = 16;
  constexpr uint64_t least_room = 1 << 16;
  constexpr uint64_t most_room = 1 << 23;
  return static_cast<int64_t>(
      std::bit_floor(std::clamp(static_cast<uint64_t>(items) / usual_run, least_room, most_room)));
}

}  // namespace

DeviceRunSearch::DeviceRunSearch(DeviceSpan items, cudaStream_t stream)
    : items_{items},
      stream_{stream},
      room_{room_for_usual_runs(items.count)},
      first_runs_{static_cast<size_t>(room_) * (items.width + sizeof(int64_t)), stream},
      count_{find_on_device(items, first_values(), first_counts(), room_, stream)} {}

void DeviceRunSearch::write(void* values, int64_t* counts) const {
  if (count_ > room_) {
    find_on_device(items_, values, counts, count_, stream_);
    return;
  }
  const auto runs = static_cast<size_t>(count_);
  cudart::copy_async(values, first_values(), runs * items_.width, stream_);
  cudart::copy_async(counts, first_counts(), runs * sizeof(int64_t), stream_);
}

int64_t find_on_device(DeviceSpan items, void* values, int64_t* counts, int64_t room, cudaStream_t stream) {
  return launch_for_total(stream, [&](void* temp, size_t& size, int64_t* runs) {
    return launch_find_runs(temp, size, items, {values, items.width, room}, counts, runs, stream);
  });
}

std::optional<int64_t> room_for_many_runs(DeviceSpan items, cudaStream_t stream) {
  // With fewer, a second search takes hardly longer than the sample.
  constexpr int64_t least_items = 1 << 25;
  static_assert(least_items >= least_items_to_estimate);
  if (items.count < least_items) return std::nullopt;
  cudart::refuse_capture(stream);
  const cudart::PooledPinnedMemory estimate{sizeof(int64_t)};
  cudart::check(launch_estimate_runs(items, estimate.get<int64_t>(), stream), "launch a kernel");
  cudart::wait_for(stream);
  const int64_t room = std::min(*estimate.get<int64_t>() * 9 / 8, items.count);
  return room > room_for_usual_runs(items.count) ? std::optional{room} : std::nullopt;
}

int64_t expand_on_device(DeviceSpan values, DeviceSpan counts, bool are_signed, DeviceSpan out, cudaStream_t stream) {
  std::optional<cudart::PooledMemory> widened;
  // A uint64 that looks negative is too large anyway.
  if (counts.width < (are_signed ? sizeof(int32_t) : sizeof(int64_t))) {
    widened.emplace(static_cast<size_t>(counts.count) * sizeof(int64_t), stream);
    cudart::check(launch_widen(counts, are_signed, widened->get<int64_t>(), stream), "launch a kernel");
    counts = {widened->get(), sizeof(int64_t), counts.count};
  }
  return launch_for_total(stream, [&](void* temp, size_t& size, int64_t* total) {
    return launch_expand_runs(temp, size, values, counts, out, total, stream);
  });
}

}  // namespace streak
