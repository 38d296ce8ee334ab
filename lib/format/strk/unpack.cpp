#include "format/strk/unpack.hpp"

#include "format/strk/checksum.hpp"
#include "format/strk/masking.hpp"
#include "format/strk/mixed_coding.hpp"
#include "format/strk/rows_coding.hpp"
#include "format/strk/runs_coding.hpp"
#include "format/strk/sparse_coding.hpp"

namespace streak::strk {
namespace {

using format::Cursor;

Unpacked unpack_fill(const FrameHeader& header, Cursor& payload) {
  const uint64_t start = payload.offset();
  const Fill fill{payload.bytes(header.layout.width, "the pattern"), header.size};
  if (fill.pattern().size() != header.layout.width) format::refuse(start, "the fill's pattern repeats itself");
  return {fill, checksum(fill.pattern())};
}

Unpacked unpack_list(decltype(&unpack_runs) coding, const FrameHeader& header, Cursor& payload, Buffer& room,
                     UnpackingTools& tools) {
  const RunRoom list{room, header.layout.width, header.runs};
  const Runs runs{.size = header.size,
                  .head = payload.bytes(header.layout.phase, "the head"),
                  .list = list.first(header.runs),
                  .tail = payload.bytes(header.layout.tail_size(header.size), "the tail")};
  coding(header, payload, list, tools);
  return {runs, checksum(runs)};
}

Unpacked unpack(const FrameHeader& header, Cursor& payload, Buffer& room, UnpackingTools& tools) {
  switch (header.coding) {
    case Coding::fill:
      return unpack_fill(header, payload);
    case Coding::stored: {
      const ByteView plain = payload.bytes(header.size, "the frame");
      return {Bytes{plain}, checksum(plain)};
    }
    case Coding::sparse: {
      const auto [plain, check] = unpack_sparse(header, payload, room, tools);
      return {Bytes{plain}, check};
    }
    case Coding::runs:
    case Coding::differences:
      return unpack_list(unpack_runs, header, payload, room, tools);
    case Coding::rows:
      return unpack_list(unpack_rows, header, payload, room, tools);
    case Coding::mixed:
      return unpack_list(unpack_mixed, header, payload, room, tools);
  }
  throw std::logic_error{"a header with an unknown coding was accepted"};
}

// A stored frame is its payload, so that goes where a frame is expected.
ByteView unmasked_payload(const PackedFrame& packed, Buffer& room, UnpackingTools& tools) {
  if (packed.header.mask == 0) return packed.payload;
  const auto payload = (packed.header.coding == Coding::stored ? room : tools.unmasked).reserve(packed.payload.size());
  apply_mask(packed.header.mask, packed.payload, payload);
  return payload;
}

}  // namespace

Unpacked unpack_unchecked(const PackedFrame& packed, uint64_t position, Buffer& room, UnpackingTools& tools) {
  Cursor payload{unmasked_payload(packed, room, tools), position + header_bytes};
  const Unpacked unpacked = unpack(packed.header, payload, room, tools);
  payload.expect_end("the frame's data");
  return unpacked;
}

Frame unpack_frame(const PackedFrame& packed, uint64_t position, Buffer& room, UnpackingTools& tools) {
  const Unpacked unpacked = unpack_unchecked(packed, position, room, tools);
  if (unpacked.content_check != packed.header.content_check) {
    format::refuse(position, "the frame is damaged: its checksum does not match");
  }
  return unpacked.frame;
}

}  // namespace streak::strk
