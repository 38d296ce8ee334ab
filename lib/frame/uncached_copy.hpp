#pragma once

#include "frame/limits.hpp"

namespace streak {

// A copy that this core will not read, to memory that is not in its cache. That memory is then not fetched first, which
// halves the time when all cores are at it.
void copy_past_cache(ByteView from, std::byte* to) noexcept;

}  // namespace streak
