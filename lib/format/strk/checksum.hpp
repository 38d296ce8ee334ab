#pragma once

#include <initializer_list>

#include "frame/frame.hpp"

namespace streak::strk {

// XXH3, 64 bits.
uint64_t checksum(ByteView bytes, uint64_t seed = 0);
uint64_t checksum_of_joined(std::initializer_list<ByteView> parts);

// It costs time by the run, not by the item, and is the same in every coding of the runs.
uint64_t checksum(const Runs& runs);

}  // namespace streak::strk
