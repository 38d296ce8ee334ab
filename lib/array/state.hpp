#pragma once

#include <streak/array.hpp>

#include "array/statistics.hpp"

class streak::Array::State {
 public:
  // Throws unless the header suits the input.
  State(const Reader& encoded, ArraySpec header, bool is_own_work = false);
  explicit State(array::StoredArray checked) : stored{std::move(checked)} {}

  const array::Statistics& statistics();

  array::StoredArray stored;

 private:
  std::unique_ptr<const array::Statistics> statistics_;  // Under pool_mutex, until it is set.
};
