// The rules of `remap` and `mask`, for encoded arrays and for runs on the host or a GPU.
#pragma once

#include <functional>

#include "array/ops/tallies.hpp"
#include "spec/scalar.hpp"

namespace streak::array {

struct ValueMap {
  ArraySpec spec;  // Of the result.
  // From any number of the array's values to as many items of the result.
  std::function<void(ByteView from, std::span<std::byte> to)> convert;
};

// The argument of `remap`, as items of the array's dtype.
struct NewLabels {
  explicit NewLabels(Dtype type, const std::vector<std::pair<Scalar, Scalar>>& old_and_new = {});

  // Throws if the dtype cannot hold the new label. An old one that it cannot hold is left out.
  void add(Scalar old_label, Scalar new_label);

  Dtype dtype;
  std::vector<std::byte> old_items;
  std::vector<std::byte> new_items;
};

// As the member functions.
Array remap(const Array& array, const NewLabels& labels);
CudaArray remap(const CudaArray& array, const NewLabels& labels);

// Both take the spec of the values. `own_labels` gives all of the array's, and is called only if it is scaled. One
// thread at a time may use the map.
ValueMap remap_rule(const ArraySpec& values, const NewLabels& labels,
                    const std::function<const std::vector<Scalar>&()>& own_labels);
ValueMap mask_rule(const ArraySpec& values, Scalar label);
// The same values. The map's own are little-endian.
ValueMap in_big_endian(ValueMap map);

// For the words that are the tallies' `a`, sorted by those.
std::vector<Replacement> replacements(const std::vector<Tally>& words, Dtype dtype, const ValueMap& map);

// For an array that is not encoded.
template <AnyArray A>
A map_runs(const A& a, const ValueMap& map);

}  // namespace streak::array
