// An Array for Python.
#pragma once

#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <streak/array.hpp>

#include "call.hpp"
#include "spec/array_spec.hpp"

namespace streak::python {

// A start, a count and a step for each axis.
using SliceTuples = std::vector<std::tuple<uint64_t, uint64_t, int64_t>>;

std::vector<Slice> to_slices(const SliceTuples& box);

struct BoundArray {
  Array array;
  Input blob = {};  // What it reads from, if that is Python's.
};

}  // namespace streak::python
