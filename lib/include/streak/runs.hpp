// Finds and expands runs on the host, on the calling thread. See streak(3).
//
// Items are `width` bytes each, at any alignment, and are compared by their bits. `poll` is as in `Options`.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include <streak/error.hpp>

namespace streak {

// Returns the number of all runs, but writes only as many as `counts` holds. `values` has an item for each count.
//
//   items a a b c c c, room for 2  ->  values a b, counts 2 1; returns 3
std::size_t find_runs(std::span<const std::byte> items, std::size_t width, std::span<std::byte> values,
                      std::span<std::uint64_t> counts, void (*poll)() = nullptr);

// Writes each value as many times as its count. Throws unless the counts add up to just the items.
//
//   values a b c, counts 2 0 3  ->  items a a c c c
void expand_runs(std::span<const std::byte> values, std::size_t width, std::span<const std::uint64_t> counts,
                 std::span<std::byte> items, void (*poll)() = nullptr);

}  // namespace streak
