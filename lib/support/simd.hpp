// Loops over bytes that need more than x86-64's baseline has. Each runs as compiled for this processor.
#pragma once

#include "support/bytes.hpp"

namespace streak {

using Blocks = std::span<const std::byte* const>;  // Of 64 bytes each.
// Bit i of a block's mask is set if byte i differs from the one `distance` before. Counts them, and stops at `enough`.
size_t difference_masks(Blocks blocks, size_t distance, std::span<uint64_t> masks, size_t enough);
size_t count_bits(std::span<const uint64_t> masks);
// Whether `first` comes right before `second` anywhere.
bool has_pair(ByteView bytes, std::byte first, std::byte second);
// Each number less one, or 255 if that is more. None is 0.
void decrement_to_bytes(std::span<const uint32_t> numbers, std::span<std::byte> bytes);
// For memory that this core will not read. It is not fetched first, which halves the time when all cores are at it.
void copy_non_temporal(ByteView from, std::byte* to) noexcept;

}  // namespace streak
