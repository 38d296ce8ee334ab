// Masks on the current device, in a stream's order. All but `decode_on_device` wait, once unless the masks are noise.
#pragma once

#include <variant>

#include <streak/masks.hpp>

#include "cuda/gpu/pool.hpp"
#include "masks/gpu/kernels.hpp"

namespace streak {

// Masks that lie one after another, each in C order.
struct DevicePixels {
  const void* data;
  PixelTest test;
  MaskSize size;
  int64_t count;
};

// Masks from the host are of one size, and there is at least one.
using MaskSource = std::variant<const DevicePixels*, const CocoMasks*>;

// COCO's strings, which a kernel writes straight to the host.
class PinnedStrings {
 public:
  PinnedStrings(size_t masks, uint64_t capacity)
      : memory_{masks * sizeof(StringPlace) + capacity},
        places_{memory_.get<StringPlace>(), masks},
        strings_{places_.data(), reinterpret_cast<char*>(places_.data() + masks), capacity} {}

  const CocoStrings& strings() const { return strings_; }
  std::string_view text(size_t mask) const { return {strings_.letters + places_[mask].start, places_[mask].size}; }
  // The capacity at which all would have been written.
  uint64_t needed() const;

 private:
  cudart::PooledPinnedMemory memory_;
  std::span<StringPlace> places_;
  CocoStrings strings_;
};

std::unique_ptr<PinnedStrings> strings_on_device(const DevicePixels& pixels, cudaStream_t stream);
// Of floats: whether all that are neither 0 nor NaN have one value, and that is above 0.
bool holds_one_value(const void* pixels, PixelType type, size_t count, cudaStream_t stream);

// As the members of `CocoMasks`, with outputs in device memory.
void decode_on_device(const CocoMasks& masks, bool* pixels, cudaStream_t stream);
void measure_on_device(const DevicePixels& pixels, int64_t* areas, double* boxes, cudaStream_t stream);
// Of the first source and the last, which may be one.
void iou_on_device(const std::vector<MaskSource>& sources, std::span<const bool> is_crowd, double* out,
                   cudaStream_t stream);

}  // namespace streak
