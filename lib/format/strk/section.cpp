#include "format/strk/section.hpp"

namespace streak::strk {

void PayloadBuilder::varint(uint32_t value) {
  std::array<std::byte, format::Appender::max_varint_bytes> room{};
  format::Appender out{room};
  out.varint(value);
  bytes(out.written());
}

void PayloadBuilder::odd_bytes(const Runs& runs) {
  bytes(runs.head);
  bytes(runs.tail);
}

void PayloadBuilder::section(ByteView content, std::optional<ByteView> packed) {
  const ByteView body = packed.value_or(content);
  varint(static_cast<uint32_t>(2 * body.size() + (packed ? 1 : 0)));
  bytes(body);
}

format::Cursor take_section(format::Cursor& in, std::span<std::byte> room, Decompressor& zstd, const char* what) {
  const uint32_t tag = in.varint("a section's size");
  const uint64_t at = in.offset();
  const ByteView body = in.bytes(tag / 2, what);
  if (tag % 2 == 1) return format::Cursor::unpacked_from(at, zstd.restore(body, at, room));
  if (body.size() > room.size()) format::refuse(at, "{} has {} bytes, of {} at most", what, body.size(), room.size());
  return {body, at};
}

}  // namespace streak::strk
