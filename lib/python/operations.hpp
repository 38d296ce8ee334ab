// The operations, and what else an array has alike on the host and on a GPU.
#pragma once

#include <nanobind/stl/array.h>
#include <nanobind/stl/optional.h>

#include <streak/operations.hpp>

#include "array.hpp"
#include "array/ops/tallies.hpp"
#include "array/ops/value_map.hpp"
#include "array/runs_on_device.hpp"
#include "array/statistics.hpp"
#include "attributes.hpp"

namespace streak::python {

// From a bool, an int or a float.
Number to_operand_number(nb::handle number);

// As bytes, for NumPy to view.
template <class Item>
nb::bytes bytes_of(const std::vector<Item>& items) {
  return to_bytes(std::as_bytes(std::span{items}));
}

inline array::Statistics& statistics_of(const Array& array) { return array::StoredArray::statistics_of(array); }
inline array::Statistics& statistics_of(const CudaArray& array) { return array::RunsOnDevice::statistics_of(array); }

// `Bound` has the array as its member `array`.
template <class Bound>
struct ArrayMethods {
  using A = decltype(Bound::array);

  // The shape, the dtype, and whether it is in Fortran order.
  static nb::tuple describe(const Bound& self) {
    const A& array = self.array;
    return nb::make_tuple(nb::tuple{nb::cast(array.shape())}, array.dtype().str(), array.order() == Order::fortran);
  }

  template <auto Statistic>
  static nb::bytes statistic(const Bound& self) {
    return bytes_of(*without_gil([&] { return &(self.array.*Statistic)(); }));
  }

  // As items, which take far less time and memory than Scalars.
  static nb::bytes labels(const Bound& self) {
    return bytes_of(*without_gil([&] { return &statistics_of(self.array).table(array::Detail::counts).items; }));
  }

  // Reading a NIfTI header may take a while.
  template <auto Get>
  static auto described(const Bound& self) {
    return without_gil([&] { return (self.array.*Get)(); });
  }

  static nb::dict attributes(const Bound& self) { return to_dict(described<&A::attributes>(self)); }

  static Shape locate(const Bound& self, nb::handle label, uint64_t k) {
    const Scalar value = to_scalar(label);
    return without_gil([&] { return self.array.locate(value, k); });
  }

  static Bound remap(const Bound& self, const nb::dict& old_and_new) {
    array::NewLabels labels{self.array.dtype()};
    for (const auto& [old_label, new_label] : old_and_new) labels.add(to_scalar(old_label), to_scalar(new_label));
    return Bound{without_gil([&] { return array::remap(self.array, labels); })};
  }

  static Bound mask(const Bound& self, nb::handle label) {
    const Scalar value = to_scalar(label);
    return Bound{without_gil([&] { return self.array.mask(value); })};
  }

  // For an operation whose other arguments nanobind converts by itself.
  template <auto Operation, class... Arguments>
  static Bound call(const Bound& self, Arguments... arguments) {
    return Bound{without_gil([&] { return Operation(self.array, arguments...); })};
  }

  static Bound astype(const Bound& self, const std::string& dtype) {
    return call<streak::astype<A>>(self, Dtype{dtype});
  }

  static Operand<A> to_operand(nb::handle operand) {
    if (nb::isinstance<Bound>(operand)) return nb::cast<const Bound&>(operand).array;
    return to_operand_number(operand);
  }

  static Bound where(const Bound& self, nb::handle x, nb::handle y) {
    return call<streak::where<A>>(self, to_operand(x), to_operand(y));
  }

  static Bound apply(const Bound& self, Operator op, nb::handle other) {
    return call<streak::apply<A>>(self, op, to_operand(other));
  }

  static Bound invert(const Bound& self) {
    return Bound{without_gil([&] { return ~self.array; })};
  }

  // With the values as words, which NumPy converts far sooner than long doubles.
  static nb::bytes overlap(const Bound& self, const Bound& other) {
    return bytes_of(without_gil([&] { return array::overlap_of_words(self.array, other.array); }));
  }

  static nb::bytes compare(const Bound& self, const Bound& other, const std::optional<nb::list>& labels, bool surface,
                           double tolerance, std::optional<std::vector<double>> spacing) {
    CompareOptions options{.surface = surface, .tolerance = tolerance, .spacing = std::move(spacing)};
    if (labels) {
      options.labels.emplace();
      for (const nb::handle label : *labels) options.labels->push_back(to_scalar(label));
    }
    return bytes_of(without_gil([&] { return streak::compare(self.array, other.array, options); }));
  }

  static nb::class_<Bound> bind(nb::module_& module, const char* name) {
    using namespace nb::literals;
    return nb::class_<Bound>(module, name)
        .def("describe", describe)
        .def("affine", described<&A::affine>)
        .def("spacing", described<&A::spacing>)
        .def("attributes", attributes)
        .def("labels", labels)
        .def("counts", statistic<&A::counts>)
        .def("centroids", statistic<&A::centroids>)
        .def("bounding_boxes", statistic<&A::bounding_boxes>)
        .def("locate", locate)
        .def("remap", remap)
        .def("mask", mask)
        .def("overlap", overlap)
        .def("compare", compare, "other"_a, "labels"_a.none(), "surface"_a, "tolerance"_a, "spacing"_a.none())
        .def("components", call<components<A>, Connectivity>, "connectivity"_a.none())
        .def("keep_largest", call<keep_largest<A>, Connectivity>, "connectivity"_a.none())
        .def("remove_small", call<remove_small<A>, uint64_t, Connectivity>, "min_size"_a, "connectivity"_a.none())
        .def("fill_holes", call<fill_holes<A>>)
        .def("resize", call<resize<A>, Shape>)
        .def("astype", astype)
        .def("where", where)
        .def("apply", apply)
        .def("invert", invert);
  }
};

}  // namespace streak::python
