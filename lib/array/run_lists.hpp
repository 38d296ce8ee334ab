// Between an array and its runs, one list at a time. So memory does not grow with the array.
#pragma once

#include "array/stored_array.hpp"

namespace streak::array {

// The values of an encoded array that has items, in lists of about so many runs. The array must outlive the function.
NextRuns stream_runs(const StoredArray& array, Order order, size_t runs);

// An array of the lists. It keeps them as they are if they are small, or only one, and otherwise encodes them.
Array with_run_lists(const ArraySpec& spec, const NextRuns& next, const Options& options);

}  // namespace streak::array
