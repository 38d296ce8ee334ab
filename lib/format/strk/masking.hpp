// No payload may show a record's header, as a .strk file inside the data would. So after damage, any header that can be
// found is the file's own.
#pragma once

#include "format/strk/record.hpp"
#include "format/strk/section.hpp"

namespace streak::strk {

// The frame as it is, or with a mask. Its payload may lie in `room`, and does if it is masked.
PackedFrame hide_headers(PackedFrame frame, Payload& room);

// It undoes itself. `to` may be `from`.
void apply_mask(uint8_t mask, ByteView from, std::span<std::byte> to);

}  // namespace streak::strk
