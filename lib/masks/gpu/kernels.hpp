// <streak/masks.cuh> for pixels whose type is known only at run time, and COCO's strings. The arguments are as there.
#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <cstdint>
#include <optional>

namespace streak {

enum class PixelType : uint8_t { byte, float16, bfloat16, float32, float64 };

struct PixelTest {
  PixelType type;
  std::optional<float> threshold;  // Floats have one. Without one, all but 0 is set.
};

struct DeviceMasks {
  int64_t count;
  int64_t height;
  int64_t width;
  uint32_t* counts;
  int64_t capacity;
  int64_t* offsets;
};

// It takes no float64.
cudaError_t launch_encode_masks(void* temp, size_t& temp_bytes, const void* pixels, PixelTest test, DeviceMasks masks,
                                cudaStream_t stream);
cudaError_t launch_decode_masks(void* temp, size_t& temp_bytes, DeviceMasks masks, bool* pixels, cudaStream_t stream);
cudaError_t launch_measure_masks(void* temp, size_t& temp_bytes, DeviceMasks masks, int64_t* areas, double* boxes,
                                 cudaStream_t stream);
// `is_crowd` may be null.
cudaError_t launch_mask_iou(void* temp, size_t& temp_bytes, DeviceMasks a, DeviceMasks b, const bool* is_crowd,
                            double* iou, cudaStream_t stream);

// Of the floats that are neither 0 nor NaN, by their bits as doubles. Zeros mean that there are none.
struct ValueRange {
  bool is_empty() const { return highest == 0; }
  bool is_one_positive_value() const { return highest == ~inverted_lowest && highest >> 63 == 0; }

  unsigned long long highest = 0;
  unsigned long long inverted_lowest = 0;
};
cudaError_t launch_find_value_range(const void* pixels, PixelType type, size_t count, ValueRange* range,
                                    cudaStream_t stream);

// Where one mask's string lies among the letters. If it passes their capacity, it is not written.
struct StringPlace {
  uint64_t start;
  uint64_t size;
};

// Both may be pinned host memory.
struct CocoStrings {
  StringPlace* places;
  char* letters;
  uint64_t capacity;
};

// A mask whose counts did not fit gets no letters.
cudaError_t launch_write_strings(void* temp, size_t& temp_bytes, DeviceMasks masks, CocoStrings strings,
                                 cudaStream_t stream);

}  // namespace streak
