#include "array.hpp"

#include <nanobind/stl/string_view.h>

#include "array/stored_array.hpp"
#include "operations.hpp"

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

nb::bytes encoded(const BoundArray& self) {
  return to_bytes(without_gil([&] { return self.array.encoded(); }));
}

BoundArray find_runs_of(const Input& items, std::string_view dtype, const Shape& shape, bool is_fortran,
                        const nb::dict& keywords) {
  const Options options = to_options(keywords);
  return {without_gil(
      [&] { return array::with_runs_of(span_of(items), {Dtype{dtype}, shape, to_order(is_fortran)}, options); })};
}

}  // namespace

std::vector<Slice> to_slices(const SliceTuples& box) {
  std::vector<Slice> slices;
  slices.reserve(box.size());
  for (const auto& [start, count, step] : box) slices.push_back({start, count, step});
  return slices;
}

Number to_operand_number(nb::handle number) {
  if (nb::isinstance<nb::bool_>(number)) return nb::cast<bool>(number);
  if (int64_t value = 0; nb::try_cast(number, value, false)) return value;
  if (uint64_t value = 0; nb::try_cast(number, value, false)) return value;
  return nb::cast<double>(number);
}

void bind_array(nb::module_& module) {
  module.def("open_blob", open_blob, "blob"_a.noconvert(), "options"_a);
  module.def("encode_items", encode_items, "items"_a.noconvert(), "dtype"_a, "shape"_a, "is_fortran"_a, "options"_a);
  module.def("find_runs_of", find_runs_of, "items"_a.noconvert(), "dtype"_a, "shape"_a, "is_fortran"_a, "options"_a);

  nb::enum_<Operator>(module, "Operator")
      .value("equal", Operator::equal)
      .value("not_equal", Operator::not_equal)
      .value("less", Operator::less)
      .value("less_equal", Operator::less_equal)
      .value("greater", Operator::greater)
      .value("greater_equal", Operator::greater_equal)
      .value("bitwise_and", Operator::bitwise_and)
      .value("bitwise_or", Operator::bitwise_or)
      .value("bitwise_xor", Operator::bitwise_xor);

  ArrayMethods<BoundArray>::bind(module, "Array")
      .def("read", read, "box"_a, "out"_a.noconvert(), "is_fortran"_a)
      .def("crops", crops, "corners"_a.noconvert(), "shape"_a, "out"_a.noconvert(), "fill"_a)
      .def("encoded", encoded);
}

}  // namespace streak::python
