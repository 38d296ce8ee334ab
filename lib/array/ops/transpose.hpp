#pragma once

#include "runs/stream.hpp"

namespace streak::array {

// The same array with its items in this order. To change that, it reads all of the source at once, and holds its runs,
// or its items if they take less memory. Time follows the runs, or the items.
RunSourcePtr in_order(RunSourcePtr source, Order order);

}  // namespace streak::array
