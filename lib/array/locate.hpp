// Finds a label's k-th item.
#pragma once

#include "array/stored_array.hpp"

namespace streak::array {

// The item's number, without an index. Nothing if the value has no more than k.
std::optional<uint64_t> find_from_start(const StoredArray& array, Scalar value, uint64_t k);

// Knows where to start looking for each label's items. The array and its sorted labels must outlive it.
class Locator {
 public:
  Locator(const StoredArray& array, const std::vector<Scalar>& labels);

  // The item's number. The label of this rank has more than k.
  uint64_t find(size_t rank, uint64_t k) const;

 private:
  // One for each list of runs that has any of a label.
  struct Checkpoint {
    size_t rank;
    uint64_t count_before;
    uint64_t item;
  };

  const StoredArray* array_;
  const std::vector<Scalar>* labels_;
  std::vector<Checkpoint> checkpoints_;  // By rank, and then by item.
};

std::vector<uint64_t> indices_of(const ArraySpec& spec, uint64_t item);

}  // namespace streak::array
