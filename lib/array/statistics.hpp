// What is known of each of an array's values, from its runs.
#pragma once

#include "array/position.hpp"
#include "array/stored_array.hpp"

namespace streak::array {

struct Statistics {
  // Where to start looking for a label's items: one for each list of runs that holds any.
  struct Checkpoint {
    size_t label;
    uint64_t count_before;
    uint64_t item;
  };

  // The next label, which has this number in the totals.
  void add(const ArraySpec& spec, Scalar value, const LabelTotals& totals, size_t number);
  // A label's place among them. Throws unless it has an item with the number k.
  size_t rank_to_locate(const ArraySpec& spec, Scalar label, uint64_t k) const;

  // As Array has them.
  std::vector<Scalar> labels;
  std::vector<uint64_t> counts;
  std::vector<double> centroids;
  std::vector<uint64_t> bounding_boxes;
  std::vector<Checkpoint> checkpoints;  // By label, and then by item.
};

Statistics compute_statistics(const StoredArray& array);

std::vector<uint64_t> indices_of(const ArraySpec& spec, uint64_t item);
// As Array::locate.
std::vector<uint64_t> locate(const StoredArray& array, const Statistics& statistics, Scalar label, uint64_t k);

}  // namespace streak::array
