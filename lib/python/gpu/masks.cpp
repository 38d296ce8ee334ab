// Masks on a GPU. The views are contiguous, and Python has checked their types and sizes.
#include "../coco/masks.hpp"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <deque>

#include "../coco/rles.hpp"
#include "mask_kernels.hpp"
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

struct Pixels {
  Pixels(View given, int64_t masks, std::optional<float> threshold)
      : view{std::move(given)},
        test{to_pixel_type(view.dtype()), threshold},
        size{to_mask_size(view.array.shape(view.array.ndim() - 2), view.array.shape(view.array.ndim() - 1))},
        count{masks} {}

  // Enough for all but noise, and little beside the pixels.
  int64_t usual_counts() const {
    constexpr int64_t pixels_per_count = 128;
    constexpr int64_t always_room = 1 << 18;
    const auto pixels = static_cast<int64_t>(view.array.size());
    return count + std::max(pixels / pixels_per_count, std::min(pixels, always_room));
  }

  View view;
  PixelTest test;
  MaskSize size;
  int64_t count;
};

// Masks from the host are of one size, and there is at least one.
using Source = std::variant<const Pixels*, const Masks*>;

// A source's counts in device memory. Those of pixels may turn out not to fit.
class DeviceCounts {
 public:
  DeviceCounts(const Masks& masks, cudaStream_t stream)
      : DeviceCounts{static_cast<int64_t>(masks.count()), masks.sizes.at(0), masks.offsets.back(), stream} {
    copy(masks_.counts, masks.counts.data(), std::span{masks.counts}.size_bytes(), stream);
    copy(masks_.offsets, masks.offsets.data(), std::span{masks.offsets}.size_bytes(), stream);
  }

  DeviceCounts(const Pixels& pixels, int64_t capacity, cudaStream_t stream)
      : DeviceCounts{pixels.count, pixels.size, capacity, stream} {
    launch_with_scratch(stream, [&](void* temp, size_t& size) {
      return encode_masks(temp, size, pixels.view.data(), pixels.test, masks_, stream);
    });
  }

  const DeviceMasks& masks() const { return masks_; }

 private:
  DeviceCounts(int64_t count, MaskSize size, int64_t capacity, cudaStream_t stream)
      : memory_{static_cast<size_t>(count + 1) * sizeof(int64_t) + static_cast<size_t>(capacity) * sizeof(uint32_t),
                stream},
        masks_{.count = count,
               .height = size.height,
               .width = size.width,
               .counts = reinterpret_cast<uint32_t*>(memory_.get<int64_t>() + count + 1),
               .capacity = capacity,
               .offsets = memory_.get<int64_t>()} {}

  DeviceMemory memory_;
  DeviceMasks masks_;
};

// Calls queue(counts of each source), and waits once. Only if some counts did not fit is it all done again.
template <class Queue>
void with_counts(const std::vector<Source>& sources, cudaStream_t stream, const Queue& queue) {
  engine::refuse_capture(stream);
  const PinnedMemory pinned{sources.size() * sizeof(int64_t)};
  const std::span needed{pinned.get<int64_t>(), sources.size()};
  std::ranges::fill(needed, 0);
  for (bool has_fitted = false; !has_fitted;) {
    std::deque<DeviceCounts> all;
    for (size_t index = 0; index < sources.size(); ++index) {
      if (const auto* const* pixels = std::get_if<const Pixels*>(&sources[index])) {
        all.emplace_back(**pixels, std::max((*pixels)->usual_counts(), needed[index]), stream);
      } else {
        all.emplace_back(*std::get<const Masks*>(sources[index]), stream);
      }
    }
    queue(all);
    for (size_t index = 0; const DeviceCounts& counts : all) {
      copy(&needed[index++], counts.masks().offsets + counts.masks().count, sizeof(int64_t), stream);
    }
    wait_for(stream);
    has_fitted = std::ranges::equal(
        needed, all, [](int64_t total, const DeviceCounts& counts) { return total <= counts.masks().capacity; });
  }
}

// The kernel writes them straight to the host.
class PinnedStrings {
 public:
  PinnedStrings(size_t masks, uint64_t capacity)
      : memory_{masks * sizeof(StringPlace) + capacity},
        places_{memory_.get<StringPlace>(), masks},
        strings_{places_.data(), reinterpret_cast<char*>(places_.data() + masks), capacity} {}

  const Strings& strings() const { return strings_; }
  std::span<const StringPlace> places() const { return places_; }

  uint64_t needed() const {
    uint64_t letters = 0;
    for (const StringPlace& place : places_) letters += place.size;
    return letters;
  }

 private:
  PinnedMemory memory_;
  std::span<StringPlace> places_;
  Strings strings_;
};

nb::list encode(const Pixels& pixels, uintptr_t stream_handle) {
  constexpr uint64_t usual_letters = 2;  // For a count.
  cudaStream_t stream = to_stream(stream_handle);
  std::unique_ptr<PinnedStrings> out;
  on_gpu(pixels.view.gpu(), [&] {
    for (uint64_t needed = 0; !out || needed > out->strings().capacity; needed = out->needed()) {
      with_counts({&pixels}, stream, [&](const std::deque<DeviceCounts>& counts) {
        const DeviceMasks& masks = counts.front().masks();
        const uint64_t capacity = std::max(needed, usual_letters * static_cast<uint64_t>(masks.capacity));
        out.reset();
        out = std::make_unique<PinnedStrings>(static_cast<size_t>(masks.count), capacity);
        launch_with_scratch(
            stream, [&](void* temp, size_t& size) { return write_strings(temp, size, masks, out->strings(), stream); });
      });
    }
  });
  nb::list rles;
  for (const auto [start, size] : out->places())
    rles.append(make_rle(pixels.size, {out->strings().letters + start, size}));
  return rles;
}

// Of floats: whether all that are neither 0 nor NaN have one value, and that is above 0.
bool holds_one_value(const View& pixels, uintptr_t stream_handle) {
  cudaStream_t stream = to_stream(stream_handle);
  return on_gpu(pixels.gpu(), [&] {
    const DeviceMemory range{sizeof(ValueRange), stream};
    const PixelType type = to_pixel_type(pixels.dtype());
    check(find_value_range(pixels.data(), type, pixels.array.size(), range.get<ValueRange>(), stream),
          "launch a kernel");
    ValueRange found;
    copy(&found, range.get(), sizeof found, stream);
    wait_for(stream);
    return found.is_empty() || found.is_one_positive_value();
  });
}

// It does not wait for its kernels: the host has checked the counts.
void decode(const Masks& masks, const View& out, uintptr_t stream_handle) {
  cudaStream_t stream = to_stream(stream_handle);
  on_gpu(out.gpu(), [&] {
    const DeviceCounts counts{masks, stream};
    launch_with_scratch(stream, [&](void* temp, size_t& size) {
      return decode_masks(temp, size, counts.masks(), out.data<bool>(), stream);
    });
  });
}

void measure(const Pixels& pixels, const View& areas, const View& boxes, uintptr_t stream_handle) {
  cudaStream_t stream = to_stream(stream_handle);
  on_gpu(areas.gpu(), [&] {
    with_counts({&pixels}, stream, [&](const std::deque<DeviceCounts>& counts) {
      launch_with_scratch(stream, [&](void* temp, size_t& size) {
        return measure_masks(temp, size, counts.front().masks(), areas.data<int64_t>(), boxes.data<double>(), stream);
      });
    });
  });
}

// Of the first source and the last, which may be one.
void iou(const std::vector<Source>& sources, const Input& is_crowd, const View& out, uintptr_t stream_handle) {
  cudaStream_t stream = to_stream(stream_handle);
  on_gpu(out.gpu(), [&] {
    const std::span crowds = span_of<bool>(is_crowd);
    std::optional<DeviceMemory> flags;
    if (std::ranges::count(crowds, true) > 0) {
      copy(flags.emplace(crowds.size(), stream).get(), crowds.data(), crowds.size(), stream);
    }
    with_counts(sources, stream, [&](const std::deque<DeviceCounts>& counts) {
      launch_with_scratch(stream, [&](void* temp, size_t& size) {
        return mask_iou(temp, size, counts.front().masks(), counts.back().masks(), flags ? flags->get<bool>() : nullptr,
                        out.data<double>(), stream);
      });
    });
  });
}

}  // namespace

void bind_gpu_masks(nb::module_& module) {
  nb::class_<Pixels>(module, "Pixels")
      .def(nb::init<View, int64_t, std::optional<float>>(), "view"_a, "count"_a, "threshold"_a.none())
      .def("__len__", [](const Pixels& self) { return self.count; })
      .def("size", [](const Pixels& self) { return nb::make_tuple(self.size.height, self.size.width); })
      .def("rles", encode)
      .def("measure", measure);
  module.def("holds_one_value", holds_one_value);
  module.def("decode_masks_into_view", decode);
  module.def("iou_into_view", iou, "sources"_a, "is_crowd"_a.noconvert(), "out"_a, "stream"_a);
}

}  // namespace streak::python
