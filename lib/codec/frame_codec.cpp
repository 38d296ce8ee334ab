#include "codec/frame_codec.hpp"

#include "codec/bitpacked/cpu.hpp"
#include "codec/detect_stride.hpp"
#include "codec/linked/cpu.hpp"
#include "codec/mixed/mixed.hpp"
#include "codec/rows.hpp"
#include "codec/runs.hpp"
#include "codec/select.hpp"
#include "codec/sparse.hpp"

namespace streak::codec {
namespace {

Unpacked unpack_fill(const FrameHeader& header, Cursor& payload) {
  const uint64_t start = payload.offset();
  const Fill fill{payload.bytes(header.layout.width, "the pattern"), header.size};
  if (fill.pattern().size() != header.layout.width) refuse(start, "the fill's pattern repeats itself");
  return {fill, checksum(fill.pattern())};
}

Unpacked unpack_list(const FrameHeader& header, Cursor& payload, Buffer& buffer, Workspace& workspace) {
  const Cursor whole = payload;
  const RunStorage list{buffer, header.layout.width, header.runs};
  const Runs runs{.size = header.size,
                  .head = payload.bytes(header.layout.phase, "the head"),
                  .list = list.first(header.runs),
                  .tail = payload.bytes(header.layout.tail_size(header.size), "the tail")};
  if (header.coding == Coding::bitpacked) {
    bitpacked::unpack(header, whole, list, workspace);
    payload.bytes(payload.rest().size(), "the tiles");
    return {runs, CheckedPieces{header.coding, whole.rest()}.checksum()};
  }
  if (header.coding == Coding::linked) return {runs, linked::unpack(header, payload, runs, list, workspace)};
  if (header.coding == Coding::mixed) unpack_mixed(header, payload, list, workspace);
  if (header.coding == Coding::rows) unpack_rows(header, payload, list, workspace);
  if (!predicts(header.coding)) unpack_runs(header, payload, list, workspace);
  return {runs, workspace.hasher.checksum(runs)};
}

Unpacked unpack(const FrameHeader& header, Cursor& payload, Buffer& buffer, Workspace& workspace) {
  switch (header.coding) {
    case Coding::fill:
      return unpack_fill(header, payload);
    case Coding::stored: {
      const ByteView plain = payload.bytes(header.size, "the frame");
      return {Bytes{plain}, checksum(plain)};
    }
    case Coding::sparse: {
      const auto [plain, check] = unpack_sparse(header, payload, buffer, workspace);
      return {Bytes{plain}, check};
    }
    case Coding::runs:
    case Coding::differences:
    case Coding::rows:
    case Coding::mixed:
    case Coding::linked:
    case Coding::bitpacked:
      return unpack_list(header, payload, buffer, workspace);
  }
  throw std::logic_error{"a header with an unknown coding was accepted"};
}

}  // namespace

Frame find_frame(FrameInput& input, const EncodeParams& params, OddBytes& odd_bytes, Workspace& workspace) {
  const Guess guess = guess_layout(input, params.width, *params.level);
  Layout layout = guess.layout;
  const auto find_runs = [&] { return input.find_runs(layout, params.level->most_runs(input.size, layout.width)); };
  auto list = guess.dense ? std::nullopt : find_runs();
  if (list && !guess.sure) layout = refine_layout(input, params.width, layout, *list);
  if (layout != guess.layout) list = find_runs();
  if (!list) return Bytes{input.read_all()};
  const auto tail = std::span{odd_bytes}.last(layout.tail_size(input.size));
  return frame_of({.size = input.size,
                   .head = input.read(0, std::span{odd_bytes}.first(layout.phase)),
                   .list = *list,
                   .tail = input.read(input.size - tail.size(), tail)},
                  params, workspace);
}

Frame frame_of(const Runs& runs, const EncodeParams& params, Workspace& workspace) {
  Frame frame = simplified(runs);
  if (auto* shaped = std::get_if<Runs>(&frame); shaped != nullptr && params.level->predicts()) {
    const Stride stride = params.stride ? Stride{*params.stride} : find_stride(runs.list, workspace.scratch);
    shaped->stride = stride.items;
    shaped->stride_certainty = stride.certainty;
    if (params.level->codings.has(Coding::mixed) && shaped->stride > 0)
      shaped->slice_rows = find_slice_rows(runs.list, shaped->stride);
  }
  return frame;
}

AnyFrame pack_frame(const Frame& frame, const EncodeParams& params, Payload& payload, Workspace& workspace) {
  if (const auto* runs = std::get_if<Runs>(&frame)) return pack(*runs, *params.level, payload, workspace);
  if (const auto* bytes = std::get_if<Bytes>(&frame)) return pack(*bytes, *params.level, payload, workspace);
  return frame;
}

Unpacked unpack_unchecked(const PackedFrame& packed, Buffer& buffer, Workspace& workspace) {
  Cursor payload{packed.payload, packed.position + header_bytes};
  const Unpacked unpacked = unpack(packed.header, payload, buffer, workspace);
  payload.expect_end("the frame's data");
  return unpacked;
}

Frame unpack_frame(const AnyFrame& frame, Buffer& buffer, Workspace& workspace) {
  const auto* packed = std::get_if<PackedFrame>(&frame);
  if (!packed) return std::get<Frame>(frame);
  const Unpacked unpacked = unpack_unchecked(*packed, buffer, workspace);
  if (unpacked.content_check != packed->header.content_check) {
    refuse(packed->position, "the frame is damaged: its checksum does not match");
  }
  return unpacked.frame;
}

}  // namespace streak::codec
