// Boxes of an array's items, from the frames in the cache.
#pragma once

#include <streak/array.hpp>

#include "array/stored_array.hpp"

namespace streak::array {

// With a slice for each axis.
std::vector<Slice> whole_box(const Shape& shape, std::vector<Slice> box = {});
// The same, but it throws unless it lies in the array, and takes just `out_size` bytes.
std::vector<Slice> whole_box(const ArraySpec& spec, const std::vector<Slice>& box, size_t out_size);
// Their number. Throws unless the arguments suit the array and each other.
size_t count_crops(const ArraySpec& spec, std::span<const int64_t> corners, const Shape& shape, size_t out_size);

Shape shape_of(const std::vector<Slice>& box);
// The size of the box's pieces that are contiguous in the array.
uint64_t row_bytes(const ArraySpec& whole, const std::vector<Slice>& box);

// As Array::read.
void read_box(const StoredArray& array, const std::vector<Slice>& box, std::span<std::byte> out, Order order);

}  // namespace streak::array
