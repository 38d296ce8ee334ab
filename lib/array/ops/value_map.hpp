// The rules of `remap` and `mask`, for encoded arrays and for runs on the host or a GPU.
#pragma once

#include <functional>

#include "array/ops/tallies.hpp"
#include "spec/scalar.hpp"

namespace streak::array {

struct ValueMap {
  ArraySpec spec;  // Of the result.
  // The new item for one of this value. Nothing keeps the old one.
  std::function<std::optional<ItemBuffer>(Scalar value)> item_for;
};

// Both take the spec of the values. `labels` gives all of the array's, and is called only if it is scaled.
ValueMap remap_rule(const ArraySpec& values, const std::vector<std::pair<Scalar, Scalar>>& old_and_new,
                    const std::function<const std::vector<Scalar>&()>& labels);
ValueMap mask_rule(const ArraySpec& values, Scalar label);

// For the words that are the tallies' `a`, sorted by those.
std::vector<Replacement> replacements(const std::vector<Tally>& words, Dtype dtype, const ValueMap& map);

// For an array that is not encoded.
template <AnyArray A>
A map_runs(const A& a, const ValueMap& map);

}  // namespace streak::array
