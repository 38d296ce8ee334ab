#include "masks.hpp"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

namespace streak::python {
namespace {

using namespace nb::literals;

[[noreturn]] void refuse_mask(std::size_t mask, std::string_view cause) {
  refuse("mask " + std::to_string(mask) + ": " + std::string{cause});
}

// What is needed of a dictionary, to be parsed without the GIL.
struct Rle {
  MaskSize size;
  nb::object owner;  // Of the text.
  std::string_view text;
  std::vector<int64_t> numbers;  // If the counts are a list.
};

Rle to_rle(nb::handle given) {
  if (!nb::hasattr(given, "get")) refuse("it is no RLE: a dictionary with a size and counts");
  std::pair<uint32_t, uint32_t> size;
  if (!nb::try_cast(given.attr("get")("size"), size)) refuse("its size is not a height and a width");
  Rle rle{.size = {size.first, size.second}, .owner = given.attr("get")("counts")};
  if (nb::bytes bytes; nb::try_cast(rle.owner, bytes)) {
    rle.text = {bytes.c_str(), bytes.size()};
  } else if (nb::isinstance<nb::str>(rle.owner) ? !nb::try_cast(rle.owner, rle.text)
                                                : !nb::try_cast(rle.owner, rle.numbers)) {
    refuse("its counts are neither a string nor a list of integers");
  }
  return rle;
}

CocoMasks parse(const nb::list& given) {
  std::vector<Rle> rles;
  try {
    for (const nb::handle rle : given) rles.push_back(to_rle(rle));
  } catch (const Error& error) {
    refuse_mask(rles.size(), error.what());
  }
  CocoMasks masks;
  try {
    const ReleasedGil released;
    for (const Rle& rle : rles) {
      if (rle.numbers.empty()) {
        masks.add(rle.size, rle.text);
      } else {
        masks.add(rle.size, rle.numbers);
      }
    }
  } catch (const Error& error) {
    refuse_mask(masks.count(), error.what());
  }
  return masks;
}

nb::list to_rles(const CocoMasks& masks) {
  std::vector<std::string> texts(masks.count());
  without_gil([&] {
    for (std::size_t mask = 0; mask < masks.count(); ++mask) texts[mask] = masks.text(mask);
  });
  nb::list rles;
  for (std::size_t mask = 0; mask < masks.count(); ++mask) rles.append(make_rle(masks.size(mask), texts[mask]));
  return rles;
}

// Nothing if there are none.
std::optional<std::pair<uint32_t, uint32_t>> one_size(const CocoMasks& masks) {
  if (masks.count() == 0) return std::nullopt;
  const MaskSize first = masks.size(0);
  const auto text = [](MaskSize size) { return std::to_string(size.height()) + "x" + std::to_string(size.width()); };
  for (std::size_t mask = 0; mask < masks.count(); ++mask) {
    const MaskSize size = masks.size(mask);
    if (size != first) refuse_mask(mask, "its size is " + text(size) + ", and that of mask 0 is " + text(first));
  }
  return std::pair{first.height(), first.width()};
}

CocoMasks encode(const Input& pixels, bool by_columns) {
  const MaskSize size{pixels.shape(by_columns ? 2 : 1), pixels.shape(by_columns ? 1 : 2)};
  return without_gil(
      [&] { return CocoMasks{span_of<uint8_t>(pixels), pixels.shape(0), size, to_order(by_columns), poll_signals}; });
}

void decode(const CocoMasks& masks, const Output& pixels) {
  without_gil([&] { masks.decode(span_of<uint8_t>(pixels), poll_signals); });
}

void measure(const CocoMasks& masks, const Output& areas, const Output& boxes) {
  without_gil([&] { masks.measure(span_of<int64_t>(areas), span_of<double>(boxes)); });
}

void iou(const CocoMasks& a, const CocoMasks& b, const Input& is_crowd, const Output& out) {
  without_gil([&] { a.iou(b, span_of<bool>(is_crowd), span_of<double>(out), poll_signals); });
}

}  // namespace

nb::dict make_rle(MaskSize size, std::string_view text) {
  nb::list shape;
  shape.append(size.height());
  shape.append(size.width());
  nb::dict rle;
  rle["size"] = shape;
  rle["counts"] = nb::str{text.data(), text.size()};
  return rle;
}

void bind_masks(nb::module_& module) {
  module.def("parse_rles", parse);
  module.def("encode_masks", encode, "pixels"_a.noconvert(), "by_columns"_a);

  nb::class_<CocoMasks>(module, "Masks")
      .def("__len__", &CocoMasks::count)
      .def("size", one_size)
      .def("rles", to_rles)
      .def("decode", decode, "pixels"_a.noconvert())
      .def("measure", measure, "areas"_a.noconvert(), "boxes"_a.noconvert())
      .def("iou", iou, "other"_a, "is_crowd"_a.noconvert(), "out"_a.noconvert());
}

}  // namespace streak::python
