// repeat and runs on a GPU. The views are contiguous, and Python has checked their types and sizes.
#include <nanobind/stl/pair.h>

#include "runs/gpu/device_runs.hpp"
#include "view.hpp"

namespace streak::python {
namespace {

using namespace nb::literals;

DeviceSpan items_of(const View& view) {
  return {view.data(), view.array.itemsize(), static_cast<int64_t>(view.array.size())};
}

// Returns the sum of the counts, or -1. With no `out`, that is all it does.
int64_t repeat(const View& values, const View& counts, const View* out, uintptr_t stream) {
  const bool are_signed = counts.dtype().starts_with("int");
  return on_gpu(values.gpu(), [&] {
    return expand_on_device(items_of(values), items_of(counts), are_signed,
                            out != nullptr ? items_of(*out) : DeviceSpan{}, to_stream(stream));
  });
}

// Returns their number. allocate(n) returns views for n values and n counts, and the last that it gave hold the runs.
int64_t runs(const View& view, const nb::callable& allocate, uintptr_t stream) {
  const cudart::DeviceScope scope{view.gpu()};
  const DeviceSpan items = items_of(view);
  const auto with_room = [&](int64_t room, const auto& write) {
    const auto out = nb::cast<std::pair<View, View>>(allocate(room));
    without_gil([&] { write(out.first.data(), out.second.data<int64_t>()); });
  };
  // Many runs go straight to the result, since a copy would take as long as a second search.
  if (const auto room = without_gil([&] { return room_for_many_runs(items, to_stream(stream)); })) {
    int64_t count = *room;
    const auto find = [&](void* values, int64_t* counts) {
      count = find_on_device(items, values, counts, count, to_stream(stream));
    };
    with_room(count, find);
    if (count > *room || count < *room / 4 * 3) with_room(count, find);
    return count;
  }
  const auto search = without_gil([&] { return DeviceRunSearch{items, to_stream(stream)}; });
  with_room(search.count(), [&](void* values, int64_t* counts) { search.write(values, counts); });
  return search.count();
}

}  // namespace

void bind_gpu_runs(nb::module_& module) {
  module.def("repeat", repeat, "values"_a, "counts"_a, "out"_a.none(), "stream"_a);
  module.def("runs", runs);
}

}  // namespace streak::python
