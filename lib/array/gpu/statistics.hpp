// For a CudaArray whose values fit a word, from its runs where they lie.
#pragma once

#include <streak/cuda.hpp>

#include "array/ops/executor.hpp"
#include "array/position.hpp"

namespace streak::array {

struct DeviceTotals {
  std::vector<uint64_t> words;  // Sorted by their values.
  LabelTotals totals;
};

DeviceTotals add_up_labels(const CudaArray& array, const Position& start);
// The number of the item that has this value, once so many others with it are passed.
uint64_t find_item(const CudaArray& array, uint64_t word, uint64_t to_pass);

}  // namespace streak::array
