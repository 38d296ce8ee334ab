#pragma once

#include <vector>

#include "support/bytes.hpp"

namespace streak::array {

// One axis of a copy. Steps are in bytes.
struct CopyAxis {
  uint64_t count;
  int64_t from_step;
  int64_t to_step;
};

// Those of a box, from its strides in items at both ends. Axes of length 1 are left out.
std::vector<CopyAxis> copy_axes(std::span<const uint64_t> shape, std::span<const int64_t> from_strides,
                                std::span<const int64_t> to_strides, size_t item_size);

// Copies an element of `size` bytes for each index. Both ends should be in the cache, since any order is then quick.
void strided_copy(const std::byte* from, std::byte* to, size_t size, std::vector<CopyAxis> axes);

// The same for one axis, to contiguous memory.
void gather(const std::byte* from, int64_t step, size_t size, size_t count, std::byte* to);

}  // namespace streak::array
