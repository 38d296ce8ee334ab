// Masks on a GPU. The views are contiguous, and Python has checked their types and sizes.
#include "../masks.hpp"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

#include "masks/gpu/device_masks.hpp"
#include "view.hpp"

namespace streak::python {
namespace {

using namespace nb::literals;

PixelType to_pixel_type(std::string_view dtype) {
  if (dtype == "float16") return PixelType::float16;
  if (dtype == "bfloat16") return PixelType::bfloat16;
  if (dtype == "float64") return PixelType::float64;
  return dtype == "float32" ? PixelType::float32 : PixelType::byte;
}

struct BoundPixels : DevicePixels {
  BoundPixels(View given, int64_t masks, std::optional<float> threshold)
      : DevicePixels{given.data(),
                     {to_pixel_type(given.dtype()), threshold},
                     {given.array.shape(given.array.ndim() - 2), given.array.shape(given.array.ndim() - 1)},
                     masks},
        view{std::move(given)} {}

  View view;
};

nb::list encode(const BoundPixels& pixels, uintptr_t stream) {
  const auto strings = on_gpu(pixels.view.gpu(), [&] { return strings_on_device(pixels, to_stream(stream)); });
  nb::list rles;
  for (size_t mask = 0; std::cmp_less(mask, pixels.count); ++mask)
    rles.append(make_rle(pixels.size, strings->text(mask)));
  return rles;
}

bool is_mask(const View& pixels, uintptr_t stream) {
  const PixelType type = to_pixel_type(pixels.dtype());
  return on_gpu(pixels.gpu(),
                [&] { return holds_one_value(pixels.data(), type, pixels.array.size(), to_stream(stream)); });
}

void decode(const CocoMasks& masks, const View& out, uintptr_t stream) {
  on_gpu(out.gpu(), [&] { decode_on_device(masks, out.data<bool>(), to_stream(stream)); });
}

void measure(const BoundPixels& pixels, const View& areas, const View& boxes, uintptr_t stream) {
  on_gpu(areas.gpu(),
         [&] { measure_on_device(pixels, areas.data<int64_t>(), boxes.data<double>(), to_stream(stream)); });
}

void iou(const std::vector<MaskSource>& sources, const Input& is_crowd, const View& out, uintptr_t stream) {
  on_gpu(out.gpu(), [&] { iou_on_device(sources, span_of<bool>(is_crowd), out.data<double>(), to_stream(stream)); });
}

}  // namespace

void bind_gpu_masks(nb::module_& module) {
  nb::class_<DevicePixels>(module, "DevicePixels")
      .def("__len__", [](const DevicePixels& self) { return self.count; })
      .def("size", [](const DevicePixels& self) { return nb::make_tuple(self.size.height(), self.size.width()); });
  nb::class_<BoundPixels, DevicePixels>(module, "Pixels")
      .def(nb::init<View, int64_t, std::optional<float>>(), "view"_a, "count"_a, "threshold"_a.none())
      .def("rles", encode)
      .def("measure", measure);
  module.def("holds_one_value", is_mask);
  module.def("decode_masks_into_view", decode);
  module.def("iou_into_view", iou, "sources"_a, "is_crowd"_a.noconvert(), "out"_a, "stream"_a);
}

}  // namespace streak::python
