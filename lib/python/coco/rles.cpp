#include "rles.hpp"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <algorithm>

#include "support/coco_string.hpp"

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
  Rle rle{.size = to_mask_size(size.first, size.second), .owner = given.attr("get")("counts")};
  if (nb::bytes bytes; nb::try_cast(rle.owner, bytes)) {
    rle.text = {bytes.c_str(), bytes.size()};
  } else if (nb::isinstance<nb::str>(rle.owner) ? !nb::try_cast(rle.owner, rle.text)
                                                : !nb::try_cast(rle.owner, rle.numbers)) {
    refuse("its counts are neither a string nor a list of integers");
  }
  return rle;
}

void append_mask(Masks& masks, const Rle& rle) {
  const uint64_t pixels = rle.size.pixels();
  uint64_t left = pixels;
  const auto take = [&](uint64_t count) {
    if (count > left) refuse("its counts add up to more than its " + std::to_string(pixels) + " pixels");
    left -= count;
    masks.counts.push_back(static_cast<uint32_t>(count));
  };
  for (const int64_t count : rle.numbers) {
    if (count < 0) refuse("one of its counts is negative");
    take(static_cast<uint64_t>(count));
  }
  if (const std::string_view fault = coco_string::read_counts(rle.text, take); !fault.empty())
    refuse(std::string{fault});
  if (left > 0) {
    refuse("its counts add up to " + std::to_string(pixels - left) + " of its " + std::to_string(pixels) + " pixels");
  }
  masks.end_mask(rle.size);
}

Masks parse(const nb::list& given) {
  std::vector<Rle> rles;
  std::size_t letters = 0;
  try {
    for (const nb::handle rle : given) letters += rles.emplace_back(to_rle(rle)).text.size();
  } catch (const Error& error) {
    refuse_mask(rles.size(), error.what());
  }
  Masks masks;
  try {
    const ReleasedGil released;
    masks.counts.reserve(letters);
    for (const Rle& rle : rles) append_mask(masks, rle);
  } catch (const Error& error) {
    refuse_mask(masks.count(), error.what());
  }
  return masks;
}

nb::list to_rles(const Masks& masks) {
  std::string text;
  std::vector<std::size_t> starts{0};
  without_gil([&] {
    for (std::size_t mask = 0; mask < masks.count(); ++mask) {
      const std::span counts = masks.counts_of(mask);
      for (std::size_t index = 0; index < counts.size(); ++index) {
        coco_string::write_count(counts.data(), index, [&](char letter) { text += letter; });
      }
      starts.push_back(text.size());
    }
  });
  nb::list rles;
  for (std::size_t mask = 0; mask < masks.count(); ++mask) {
    rles.append(
        make_rle(masks.sizes[mask], std::string_view{text}.substr(starts[mask], starts[mask + 1] - starts[mask])));
  }
  return rles;
}

// Nothing if there are none.
std::optional<std::pair<uint32_t, uint32_t>> one_size(const Masks& masks) {
  if (masks.count() == 0) return std::nullopt;
  const MaskSize first = masks.sizes.front();
  const auto text = [](MaskSize size) { return std::to_string(size.height) + "x" + std::to_string(size.width); };
  for (std::size_t mask = 0; mask < masks.count(); ++mask) {
    const MaskSize size = masks.sizes[mask];
    if (size != first) refuse_mask(mask, "its size is " + text(size) + ", and that of mask 0 is " + text(first));
  }
  return std::pair{first.height, first.width};
}

Masks encode(const Input& pixels, bool by_columns) {
  const MaskSize size = to_mask_size(pixels.shape(by_columns ? 2 : 1), pixels.shape(by_columns ? 1 : 2));
  return without_gil([&] { return encode_masks(span_of<uint8_t>(pixels).data(), pixels.shape(0), size, by_columns); });
}

void decode(const Masks& masks, const Output& pixels) {
  without_gil([&] { decode_masks(masks, span_of<uint8_t>(pixels).data()); });
}

void measure(const Masks& masks, const Output& areas, const Output& boxes) {
  without_gil([&] { measure_masks(masks, span_of<int64_t>(areas).data(), span_of<double>(boxes).data()); });
}

void iou(const Masks& a, const Masks& b, const Input& is_crowd, const Output& out) {
  without_gil([&] { mask_iou(a, b, span_of<bool>(is_crowd).data(), span_of<double>(out).data()); });
}

}  // namespace

MaskSize to_mask_size(uint64_t height, uint64_t width) {
  if (height > UINT32_MAX || width > UINT32_MAX || height * width > UINT32_MAX) {
    refuse("a size of " + std::to_string(height) + "x" + std::to_string(width) +
           " has more pixels than COCO can count");
  }
  return {static_cast<uint32_t>(height), static_cast<uint32_t>(width)};
}

nb::dict make_rle(MaskSize size, std::string_view text) {
  nb::list sides;
  sides.append(size.height);
  sides.append(size.width);
  nb::dict rle;
  rle["size"] = sides;
  rle["counts"] = nb::str{text.data(), text.size()};
  return rle;
}

void bind_masks(nb::module_& module) {
  module.def("parse_rles", parse);
  module.def("encode_masks", encode, "pixels"_a.noconvert(), "by_columns"_a);

  nb::class_<Masks>(module, "Masks")
      .def("__len__", &Masks::count)
      .def("size", one_size)
      .def("rles", to_rles)
      .def("decode", decode, "pixels"_a.noconvert())
      .def("measure", measure, "areas"_a.noconvert(), "boxes"_a.noconvert())
      .def("iou", iou, "other"_a, "is_crowd"_a.noconvert(), "out"_a.noconvert());
}

}  // namespace streak::python
