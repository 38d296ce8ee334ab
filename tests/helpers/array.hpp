// Arrays of every kind, and what they should answer, found item by item.
#pragma once

#include <streak/array.hpp>

#include "helpers/samples.hpp"

namespace streak::test {

using Indices = std::vector<uint64_t>;

struct PlainArray {
  size_t size() const { return items.size() / dtype.size(); }
  Indices indices_of(size_t item) const;
  // Empty if they lie outside.
  ByteView at(const std::vector<int64_t>& indices) const;
  Data npy() const;
  Data box(const std::vector<Slice>& slices, Order out_order) const;
  Data crops(std::span<const int64_t> corners, const Indices& crop_shape, ByteView fill) const;

  Dtype dtype;
  Indices shape;
  Order order;
  Data items;
};

struct ArraySample {
  PlainArray plain;
  Array array;
  std::string description;
};

// Favours edges: no axes, axes of 0 and 1, noise, long runs, and frames that cut items or have another width.
ArraySample random_array(uint64_t seed, size_t most_items);

std::vector<Slice> random_box(Random& random, const Indices& shape);

struct Crops {
  std::vector<int64_t> corners;
  Indices shape;
};

// Inside, across the edges and far outside.
Crops random_crops(Random& random, const Indices& shape, size_t count);

}  // namespace streak::test
