// repeat and runs on a GPU. The views are contiguous, and Python has checked their types and sizes.
#include <nanobind/stl/pair.h>

#include <algorithm>
#include <bit>
#include <optional>

#include "run_kernels.hpp"
#include "view.hpp"

namespace streak::python {
namespace {

using namespace nb::literals;

Items items_of(const View& view) {
  return {view.data(), view.array.itemsize(), static_cast<int64_t>(view.array.size())};
}

// Calls launch(temp, temp_bytes, total), and waits for that number.
template <class Launch>
int64_t launch_for_total(cudaStream_t stream, const Launch& launch) {
  engine::refuse_capture(stream);
  const PinnedMemory total{sizeof(int64_t)};
  launch_with_scratch(stream, [&](void* temp, size_t& size) { return launch(temp, size, total.get<int64_t>()); });
  wait_for(stream);
  return *total.get<int64_t>();
}

// Returns the sum of the counts, or -1. With no `out`, that is all it does.
int64_t repeat(const View& values, const View& counts, const View* out, uintptr_t stream_handle) {
  cudaStream_t stream = to_stream(stream_handle);
  const bool is_signed = counts.dtype().starts_with("int");
  return on_gpu(values.gpu(), [&] {
    Items usable = items_of(counts);
    std::optional<DeviceMemory> widened;
    // A uint64 that looks negative is too large anyway.
    if (usable.width < (is_signed ? sizeof(int32_t) : sizeof(int64_t))) {
      widened.emplace(counts.array.size() * sizeof(int64_t), stream);
      check(widen(usable, is_signed, widened->get<int64_t>(), stream), "launch a kernel");
      usable = {widened->get(), sizeof(int64_t), usable.count};
    }
    return launch_for_total(stream, [&](void* temp, size_t& size, int64_t* total) {
      return decode_runs(temp, size, items_of(values), usable, out != nullptr ? items_of(*out) : Items{}, total,
                         stream);
    });
  });
}

int64_t find_runs(Items in, Items values, void* counts, cudaStream_t stream) {
  return launch_for_total(stream, [&](void* temp, size_t& size, int64_t* runs) {
    return encode_runs(temp, size, in, values, static_cast<int64_t*>(counts), runs, stream);
  });
}

// allocate(n) returns views for n values and n counts. The first pass has room for the runs of most data, which then
// need only be copied.
void runs(const View& view, const nb::callable& allocate, uintptr_t stream_handle) {
  constexpr size_t usual_run = 16;
  constexpr size_t least_room = 1 << 16;
  constexpr size_t most_room = 1 << 23;
  cudaStream_t stream = to_stream(stream_handle);
  const Items in = items_of(view);
  const size_t room = std::bit_floor(std::clamp(view.array.size() / usual_run, least_room, most_room));

  const GpuScope scope{view.gpu()};
  const DeviceMemory memory{room * (in.width + sizeof(int64_t)), stream};
  auto* counts = memory.get<int64_t>();
  void* values = counts + room;
  const int64_t found =
      without_gil([&] { return find_runs(in, {values, in.width, static_cast<int64_t>(room)}, counts, stream); });

  const auto out = nb::cast<std::pair<View, View>>(allocate(found));
  if (std::cmp_greater(found, room)) {
    without_gil([&] { find_runs(in, items_of(out.first), out.second.data(), stream); });
    return;
  }
  copy(out.first.data(), values, out.first.array.nbytes(), stream);
  copy(out.second.data(), counts, out.second.array.nbytes(), stream);
}

}  // namespace

void bind_gpu_runs(nb::module_& module) {
  module.def("repeat", repeat, "values"_a, "counts"_a, "out"_a.none(), "stream"_a);
  module.def("runs", runs);
}

}  // namespace streak::python
