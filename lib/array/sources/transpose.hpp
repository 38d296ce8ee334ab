#pragma once

#include <streak/options.hpp>

#include "runs/stream.hpp"

namespace streak::array {

// The same array with its items in this order. To change that, it reads all of the source at once, and holds a
// large one encoded. Time follows the runs, or the items where runs are short.
RunSourcePtr in_order(RunSourcePtr source, Order order, const Options& options);

}  // namespace streak::array
