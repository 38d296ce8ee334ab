// The limits that the manual states.
#pragma once

#include <limits>

#include "support/bytes.hpp"

namespace streak {

inline constexpr int max_level = 9;
inline constexpr size_t max_threads = 1024;
inline constexpr size_t max_width = 16;

// The size of a frame up to the default level.
inline constexpr size_t default_frame_size = 4 * MiB;
inline constexpr size_t least_frame_size = 4 * KiB;  // That can be asked for.
// For every frame but a Fill: the most plain bytes, and the most bytes of values and lengths.
inline constexpr size_t max_frame_size = 64 * MiB;

// In items.
inline constexpr size_t max_stride = size_t{1} << 20;
inline constexpr size_t max_slice_items = size_t{1} << 22;

// Of a file's attributes, unpacked.
inline constexpr size_t max_attribute_bytes = 256 * MiB;

// What a file offset can hold.
inline constexpr uint64_t max_plain_bytes = std::numeric_limits<int64_t>::max();
inline constexpr const char* too_many_plain_bytes = "the plain size passes 2^63 - 1 bytes";

}  // namespace streak
