#include "array.hpp"

#include <nanobind/stl/array.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string_view.h>

#include "attributes.hpp"

namespace streak::python {
namespace {

using namespace nb::literals;

BoundArray open_blob(const Input& blob, const nb::dict& keywords) {
  const Options options = to_options(keywords);
  return {without_gil([&] { return Array{Reader{span_of(blob), options}}; }), blob};
}

BoundArray encode_items(const Input& items, std::string_view dtype, const Shape& shape, bool is_fortran,
                        const nb::dict& keywords) {
  const Options options = to_options(keywords);
  return {without_gil([&] { return Array{span_of(items), Dtype{dtype}, shape, to_order(is_fortran), options}; })};
}

void read(const BoundArray& self, const SliceTuples& box, const Output& out, bool is_fortran) {
  without_gil([&] { self.array.read(to_slices(box), span_of(out), to_order(is_fortran)); });
}

void crops(const BoundArray& self, const Input& corners, const Shape& shape, const Output& out, nb::handle fill) {
  const Scalar value = to_scalar(fill);
  without_gil([&] { self.array.crops(span_of<int64_t>(corners), shape, span_of(out), value); });
}

// As bytes, for NumPy to view.
template <auto Statistic>
nb::bytes statistic(const BoundArray& self) {
  return to_bytes(without_gil([&] { return std::as_bytes(std::span{(self.array.*Statistic)()}); }));
}

Shape locate(const BoundArray& self, nb::handle label, uint64_t k) {
  const Scalar value = to_scalar(label);
  return without_gil([&] { return self.array.locate(value, k); });
}

BoundArray remap(const BoundArray& self, const nb::iterable& old_and_new) {
  std::vector<std::pair<Scalar, Scalar>> pairs;
  for (const nb::handle pair : old_and_new) pairs.emplace_back(to_scalar(pair[0]), to_scalar(pair[1]));
  return {without_gil([&] { return self.array.remap(pairs); })};
}

BoundArray mask(const BoundArray& self, nb::handle label) {
  const Scalar value = to_scalar(label);
  return {without_gil([&] { return self.array.mask(value); })};
}

nb::bytes encoded(const BoundArray& self) {
  return to_bytes(without_gil([&] { return self.array.encoded(); }));
}

// Reading a NIfTI header may take a while.
template <auto Get>
auto described(const BoundArray& self) {
  return without_gil([&] { return (self.array.*Get)(); });
}

}  // namespace

std::vector<Slice> to_slices(const SliceTuples& box) {
  std::vector<Slice> slices;
  slices.reserve(box.size());
  for (const auto& [start, count, step] : box) slices.push_back({start, count, step});
  return slices;
}

void bind_array(nb::module_& module) {
  module.def("open_blob", open_blob, "blob"_a.noconvert(), "options"_a);
  module.def("encode_items", encode_items, "items"_a.noconvert(), "dtype"_a, "shape"_a, "is_fortran"_a, "options"_a);

  nb::class_<BoundArray>(module, "Array")
      .def("describe", describe<BoundArray>)
      .def("read", read, "box"_a, "out"_a.noconvert(), "is_fortran"_a)
      .def("crops", crops, "corners"_a.noconvert(), "shape"_a, "out"_a.noconvert(), "fill"_a)
      .def("labels", statistic<&Array::labels>)
      .def("counts", statistic<&Array::counts>)
      .def("centroids", statistic<&Array::centroids>)
      .def("bounding_boxes", statistic<&Array::bounding_boxes>)
      .def("locate", locate)
      .def("remap", remap)
      .def("mask", mask)
      .def("encoded", encoded)
      .def("affine", described<&Array::affine>)
      .def("spacing", described<&Array::spacing>)
      .def("attributes", [](const BoundArray& self) { return to_dict(described<&Array::attributes>(self)); });
}

}  // namespace streak::python
