#include "format/strk/payload.hpp"

#include "format/strk/checksum.hpp"
#include "frame/overloaded.hpp"

namespace streak::strk {
namespace {

PackedFrame pack(const Fill& fill) {
  return {{.coding = Coding::fill, .layout = {.width = fill.pattern().size()}, .size = fill.size(), .runs = 1},
          fill.pattern()};
}

PackedFrame pack(const Bytes& bytes, int level, PackingTools& tools) {
  const auto smaller = level > 0 ? tools.zstd.shrink(bytes.plain, level) : std::nullopt;
  return {{.coding = smaller ? Coding::zstd : Coding::stored, .size = bytes.plain.size()},
          smaller.value_or(bytes.plain)};
}

PackedFrame pack(const Runs& runs, int level, PackingTools& tools) {
  const auto count = static_cast<uint32_t>(runs.list.count());
  return {{.coding = Coding::runs, .layout = runs.layout(), .size = runs.size, .runs = count},
          pack_runs(runs, level, tools)};
}

Frame unpack(const PackedFrame& packed, uint64_t start, Buffer& room, UnpackingTools& tools) {
  const auto& [header, payload] = packed;
  switch (header.coding) {
    case Coding::fill: {
      const Fill fill{payload, header.size};
      if (fill.pattern().size() != payload.size()) format::refuse(start, "the fill's pattern repeats itself");
      return fill;
    }
    case Coding::stored:
      return Bytes{payload};
    case Coding::zstd: {
      const ByteView plain = tools.zstd.restore(payload, start, room.reserve_whole(header.size));
      return Bytes{format::Cursor::unpacked_from(start, plain).bytes(header.size, "the frame")};
    }
    case Coding::runs:
      return unpack_runs(header, {payload, start}, room, tools);
  }
  throw std::logic_error{"a header with an unknown coding was accepted"};
}

}  // namespace

PackedFrame pack_frame(const Frame& frame, int level, PackingTools& tools) {
  PackedFrame packed = std::visit(Overloaded{[](const Fill& fill) { return pack(fill); },
                                             [&](const auto& other) { return pack(other, level, tools); }},
                                  frame);
  packed.header.payload_size = static_cast<uint32_t>(packed.payload.size());
  packed.header.content_check = content_checksum(frame);
  return packed;
}

Frame unpack_frame(const PackedFrame& packed, uint64_t position, Buffer& room, UnpackingTools& tools) {
  const Frame frame = unpack(packed, position + header_bytes, room, tools);
  if (content_checksum(frame) != packed.header.content_check) {
    format::refuse(position, "the frame is damaged: its checksum does not match");
  }
  return frame;
}

}  // namespace streak::strk
