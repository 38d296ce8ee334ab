// An array's items as a stream, in either order.
#pragma once

#include <streak/array.hpp>

#include "spec/array_spec.hpp"

namespace streak::formats {

// Takes pieces of at most 64 MiB, each of as many whole sides as fit.
using VisitSlab = std::function<void(ByteView)>;

// Sides without a slice are taken whole.
void read_in_slabs(const Array& array, std::vector<Slice> box, Order order, const VisitSlab& visit);
// The same for all the items of an array that lies in memory.
void read_in_slabs(ByteView items, const ArraySpec& header, Order order, const VisitSlab& visit);

}  // namespace streak::formats
