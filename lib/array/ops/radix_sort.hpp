#pragma once

#include <cstdint>
#include <span>

namespace streak::array {

// Sorts both stably by the keys. Only the bits in which some keys differ take time.
void radix_sort(std::span<uint64_t> keys, std::span<uint32_t> values);

}  // namespace streak::array
