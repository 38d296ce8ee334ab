// What streak.zarr and streak.dask need for arrays that lie in chunks.
#include "array/chunks.hpp"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string_view.h>

#include <numeric>

#include "array.hpp"
#include "array/ops/disjoint_sets.hpp"

namespace streak::python {
namespace {

using namespace nb::literals;

BoundArray open_chunk(const Input& blob, std::string_view dtype, const Shape& shape, const nb::dict& keywords) {
  const Options options = to_options(keywords);
  return {without_gil([&] { return Array{Reader{span_of(blob), options}, Dtype{dtype}, shape}; }), blob};
}

BoundArray join_chunks(const std::vector<std::pair<std::string, std::optional<Input>>>& blobs, std::string_view dtype,
                       const Shape& shape, bool is_fortran, const SliceTuples& box, nb::handle fill,
                       const nb::dict& keywords) {
  const Options options = to_options(keywords);
  const Scalar value = to_scalar(fill);
  std::vector<array::Chunk> chunks;
  chunks.reserve(blobs.size());
  for (const auto& [name, blob] : blobs) chunks.push_back({name, blob ? std::optional{span_of(*blob)} : std::nullopt});
  return {without_gil([&] {
    return array::join_chunks(chunks, {Dtype{dtype}, shape, to_order(is_fortran)}, to_slices(box), value, options);
  })};
}

// Both are of uint32. Gives each number the least that the pairs connect it with.
void find_roots(const Input& pairs, const Output& out) {
  const auto numbers = span_of<uint32_t>(pairs);
  const auto roots = as_span_of<uint32_t>(span_of(out));
  if (std::ranges::any_of(numbers, [&](uint32_t number) { return number >= roots.size(); }))
    throw nb::index_error("a pair lies past the roots");
  without_gil([&] {
    std::iota(roots.begin(), roots.end(), 0);
    const array::DisjointSets sets{roots, {.first = 0, .last = roots.size(), .is_alone = true}};
    for (size_t at = 0; at + 1 < numbers.size(); at += 2) sets.unite(numbers[at], numbers[at + 1]);
    for (size_t number = 0; number < roots.size(); ++number) sets.flatten(number);
  });
}

}  // namespace

void bind_chunks(nb::module_& module) {
  module.def("open_chunk", open_chunk, "blob"_a.noconvert(), "dtype"_a, "shape"_a, "options"_a);
  module.def("join_chunks", join_chunks);
  module.def("find_roots", find_roots, "pairs"_a.noconvert(), "out"_a.noconvert());
}

}  // namespace streak::python
