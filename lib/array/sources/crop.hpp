#pragma once

#include "array/stored_array.hpp"
#include "spec/indices.hpp"

namespace streak::array {

// Of a box. Its axes mean what the whole's do, and its attributes keep each item in its place. It has no id or fields,
// and is in C order unless it is a volume that `keeps_place`. An affine counts on the first three axes, so in such a
// one a number drops only a later axis, and only if no other follows.
ArraySpec cropped_spec(const StoredArray& whole, const Box& box, bool keeps_place);

// The box's items as they are stored, in the spec's order. The array must outlive the source, and so must the pass.
// Sequential items take no negative step.
RunSourcePtr crop(const StoredArray& whole, const Box& box, ArraySpec spec, pipeline::Pass& pass);

}  // namespace streak::array
