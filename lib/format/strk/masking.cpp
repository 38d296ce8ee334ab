#include "format/strk/masking.hpp"

namespace streak::strk {

PackedFrame hide_headers(PackedFrame frame, Payload& room) {
  // Only data made for the purpose shows a header under every mask. It keeps the last, and still decodes.
  while (find_header(frame.payload) && frame.header.mask < UINT8_MAX) {
    const uint8_t old_mask = frame.header.mask++;
    room.resize(frame.payload.size());
    apply_mask(old_mask ^ frame.header.mask, frame.payload, room);
    frame.payload = room;
  }
  return frame;
}

void apply_mask(uint8_t mask, ByteView from, std::span<std::byte> to) {
  std::ranges::transform(from, to.begin(), [mask](std::byte byte) { return byte ^ std::byte{mask}; });
}

}  // namespace streak::strk
