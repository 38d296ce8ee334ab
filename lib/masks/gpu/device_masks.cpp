#include "masks/gpu/device_masks.hpp"

#include <deque>

namespace streak {
namespace {

// Enough for all but noise, and little beside the pixels.
int64_t usual_counts(const DevicePixels& masks) {
  constexpr int64_t pixels_per_count = 128;
  constexpr int64_t always_room = 1 << 18;
  const int64_t pixels = masks.count * static_cast<int64_t>(masks.size.pixels());
  return masks.count + std::max(pixels / pixels_per_count, std::min(pixels, always_room));
}

// A source's counts in device memory. Those of pixels may turn out not to fit.
class DeviceCounts {
 public:
  DeviceCounts(const CocoMasks& masks, cudaStream_t stream)
      : DeviceCounts{static_cast<int64_t>(masks.count()), masks.size(0), masks.offsets().back(), stream} {
    cudart::copy_async(masks_.counts, masks.counts().data(), masks.counts().size_bytes(), stream);
    cudart::copy_async(masks_.offsets, masks.offsets().data(), masks.offsets().size_bytes(), stream);
  }

  DeviceCounts(const DevicePixels& pixels, int64_t capacity, cudaStream_t stream)
      : DeviceCounts{pixels.count, pixels.size, capacity, stream} {
    cudart::launch_with_scratch(stream, [&](void* temp, size_t& size) {
      return launch_encode_masks(temp, size, pixels.data, pixels.test, masks_, stream);
    });
  }

  const DeviceMasks& masks() const { return masks_; }

 private:
  DeviceCounts(int64_t count, MaskSize size, int64_t capacity, cudaStream_t stream)
      : memory_{static_cast<size_t>(count + 1) * sizeof(int64_t) + static_cast<size_t>(capacity) * sizeof(uint32_t),
                stream},
        masks_{.count = count,
               .height = size.height(),
               .width = size.width(),
               .counts = reinterpret_cast<uint32_t*>(memory_.get<int64_t>() + count + 1),
               .capacity = capacity,
               .offsets = memory_.get<int64_t>()} {}

  cudart::PooledMemory memory_;
  DeviceMasks masks_;
};

// Calls queue(counts of each source), and waits once. Only if some counts did not fit is it all done again.
template <class Queue>
void with_counts(const std::vector<MaskSource>& sources, cudaStream_t stream, const Queue& queue) {
  cudart::refuse_capture(stream);
  const cudart::PooledPinnedMemory pinned{sources.size() * sizeof(int64_t)};
  const std::span needed{pinned.get<int64_t>(), sources.size()};
  std::ranges::fill(needed, 0);
  for (bool has_fitted = false; !has_fitted;) {
    std::deque<DeviceCounts> all;
    for (size_t index = 0; index < sources.size(); ++index) {
      if (const auto* const* pixels = std::get_if<const DevicePixels*>(&sources[index])) {
        all.emplace_back(**pixels, std::max(usual_counts(**pixels), needed[index]), stream);
      } else {
        all.emplace_back(*std::get<const CocoMasks*>(sources[index]), stream);
      }
    }
    queue(all);
    for (size_t index = 0; const DeviceCounts& counts : all) {
      cudart::copy_async(&needed[index++], counts.masks().offsets + counts.masks().count, sizeof(int64_t), stream);
    }
    cudart::wait_for(stream);
    has_fitted = std::ranges::equal(
        needed, all, [](int64_t total, const DeviceCounts& counts) { return total <= counts.masks().capacity; });
  }
}

}  // namespace

uint64_t PinnedStrings::needed() const {
  uint64_t letters = 0;
  for (const StringPlace& place : places_) letters += place.size;
  return letters;
}

std::unique_ptr<PinnedStrings> strings_on_device(const DevicePixels& pixels, cudaStream_t stream) {
  constexpr uint64_t usual_letters = 2;  // For a count.
  std::unique_ptr<PinnedStrings> out;
  for (uint64_t needed = 0; !out || needed > out->strings().capacity; needed = out->needed()) {
    with_counts({&pixels}, stream, [&](const std::deque<DeviceCounts>& counts) {
      const DeviceMasks& masks = counts.front().masks();
      const uint64_t capacity = std::max(needed, usual_letters * static_cast<uint64_t>(masks.capacity));
      out.reset();
      out = std::make_unique<PinnedStrings>(static_cast<size_t>(masks.count), capacity);
      cudart::launch_with_scratch(stream, [&](void* temp, size_t& size) {
        return launch_write_strings(temp, size, masks, out->strings(), stream);
      });
    });
  }
  return out;
}

bool holds_one_value(const void* pixels, PixelType type, size_t count, cudaStream_t stream) {
  const cudart::PooledMemory range{sizeof(ValueRange), stream};
  cudart::check(launch_find_value_range(pixels, type, count, range.get<ValueRange>(), stream), "launch a kernel");
  ValueRange found;
  cudart::copy_and_wait(&found, range.get(), sizeof found, stream);
  return found.is_empty() || found.is_one_positive_value();
}

// It need not wait for its kernels: the host has checked the counts.
void decode_on_device(const CocoMasks& masks, bool* pixels, cudaStream_t stream) {
  const DeviceCounts counts{masks, stream};
  cudart::launch_with_scratch(stream, [&](void* temp, size_t& size) {
    return launch_decode_masks(temp, size, counts.masks(), pixels, stream);
  });
}

void measure_on_device(const DevicePixels& pixels, int64_t* areas, double* boxes, cudaStream_t stream) {
  with_counts({&pixels}, stream, [&](const std::deque<DeviceCounts>& counts) {
    cudart::launch_with_scratch(stream, [&](void* temp, size_t& size) {
      return launch_measure_masks(temp, size, counts.front().masks(), areas, boxes, stream);
    });
  });
}

void iou_on_device(const std::vector<MaskSource>& sources, std::span<const bool> is_crowd, double* out,
                   cudaStream_t stream) {
  std::optional<cudart::PooledMemory> flags;
  if (std::ranges::count(is_crowd, true) > 0)
    cudart::copy_async(flags.emplace(is_crowd.size(), stream).get(), is_crowd.data(), is_crowd.size(), stream);
  with_counts(sources, stream, [&](const std::deque<DeviceCounts>& counts) {
    cudart::launch_with_scratch(stream, [&](void* temp, size_t& size) {
      return launch_mask_iou(temp, size, counts.front().masks(), counts.back().masks(),
                             flags ? flags->get<bool>() : nullptr, out, stream);
    });
  });
}

}  // namespace streak
