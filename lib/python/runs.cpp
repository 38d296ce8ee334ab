// repeat and runs on the host. Python has checked the types and the sizes.
#include <streak/runs.hpp>

#include "call.hpp"

namespace streak::python {
namespace {

using namespace nb::literals;

void repeat(const Input& values, std::size_t width, const Input& counts, const Output& out) {
  without_gil([&] { expand_runs(span_of(values), width, span_of<uint64_t>(counts), span_of(out), poll_signals); });
}

std::size_t runs(const Input& items, std::size_t width, const Output& values, const Output& counts) {
  return without_gil(
      [&] { return find_runs(span_of(items), width, span_of(values), span_of<uint64_t>(counts), poll_signals); });
}

}  // namespace

void bind_runs(nb::module_& module) {
  module.def("expand_runs", repeat, "values"_a.noconvert(), "width"_a, "counts"_a.noconvert(), "out"_a.noconvert());
  module.def("find_runs", runs, "items"_a.noconvert(), "width"_a, "values"_a.noconvert(), "counts"_a.noconvert());
}

}  // namespace streak::python
