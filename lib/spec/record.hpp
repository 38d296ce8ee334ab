// An ArraySpec, to and from the attributes that a .strk file stores.
#pragma once

#include "spec/array_spec.hpp"

namespace streak {

// Its attributes, and its dtype and shape unless `header` has those.
Attributes to_record(const ArraySpec& spec, HeaderKind header);

// Of plain bytes that start so, and have this record. A stream unless one of the two describes an array.
ArraySpec parse_spec(const ReadStart& read_start, Attributes record);

// Several arrays that follow each other, as one with a new first axis, or as a stream of bytes if their shapes differ.
ArraySpec stacked(std::span<const ArraySpec> arrays);
// The way back, if the attribute `entries` lists them. Else empty.
std::vector<ArraySpec> entries_of(const ArraySpec& stack);

}  // namespace streak
