#pragma once

#include "format/foreign/format.hpp"

namespace streak::foreign {

// How much of a file's start the formats want to see.
inline constexpr size_t signature_bytes = 1024;

std::span<const Format* const> all_formats();

// Each of these is null if there is none.
const Format* format_by_signature(ByteView start);
const Format* format_by_resemblance(ByteView start);

}  // namespace streak::foreign
