// Data that suits the `linked` coding, and frames of it that no encoder would write.
#pragma once

#include <functional>

#include "codec/linked/format.hpp"
#include "helpers/frames.hpp"

namespace streak::test {

// Rows of any width between a head and a tail: blobs, a mosaic of many labels, or edges that jump far.
Sample random_rows(uint64_t seed, size_t most_bytes);

// The first `linked` frame that `random_rows` gives from this seed on.
OwnedFrame linked_frame(uint64_t seed, size_t most_bytes);

// A frame that tells just these steps. Its palette is the bytes 0, 1, 2 and so on.
OwnedFrame frame_of_steps(std::span<const codec::linked::Step> steps, uint32_t labels, uint32_t stride, size_t items);

// One small change: to its bits, its length, its header, or to a symbol inside lanes that are intact.
OwnedFrame mutated(const OwnedFrame& frame, Random& random);

}  // namespace streak::test
