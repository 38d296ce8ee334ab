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

// allocate(n) returns views for n values and n counts.
void runs(const View& items, const nb::callable& allocate, uintptr_t stream) {
  const cudart::DeviceScope scope{items.gpu()};
  const auto search = without_gil([&] { return DeviceRunSearch{items_of(items), to_stream(stream)}; });
  const auto out = nb::cast<std::pair<View, View>>(allocate(search.count()));
  without_gil([&] { search.write(out.first.data(), out.second.data<int64_t>()); });
}

}  // namespace

void bind_gpu_runs(nb::module_& module) {
  module.def("repeat", repeat, "values"_a, "counts"_a, "out"_a.none(), "stream"_a);
  module.def("runs", runs);
}

}  // namespace streak::python
