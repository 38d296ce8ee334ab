#include "codec/bitpacked/cpu.hpp"

#include "codec/bitpacked/cpu_tile.hpp"

namespace streak::codec::bitpacked {

bool pack(const Runs& runs, Workspace& workspace, Payload& payload) {
  const PayloadLayout layout{runs.layout(), runs.size, static_cast<uint32_t>(runs.list.count())};
  Scratch scratch{workspace.scratch.reserve(sizeof(TileWords) + payload_bound(tile_runs, max_width) + 1 * KiB).data()};
  TileWords& tile = *scratch.take<TileWords>(1);
  payload.assign(layout.tiles_at(), std::byte{0});
  std::ranges::copy(runs.tail, std::ranges::copy(runs.head, payload.begin()).out);
  for (uint32_t index = 0, item = 0; index < tile_count(layout.runs) && payload.size() < runs.size; ++index) {
    const TileStart start{static_cast<uint32_t>(payload.size()), item};
    if (index > 0) memcpy(&payload[layout.entry_at(index)], &start, sizeof start);
    const TileSize size =
        pack_tile(runs.list.part(size_t{index} * tile_runs, layout.runs_in(index)), tile, scratch.next);
    payload.insert(payload.end(), scratch.next, scratch.next + size.bytes);
    item += size.items;
  }
  return payload.size() < runs.size;
}

void unpack(const FrameHeader& header, Cursor payload, const RunStorage& list, Workspace& workspace) {
  const uint64_t offset = payload.offset();
  const ByteView bytes = payload.rest();
  const PayloadLayout layout{header.layout, header.size, header.runs};
  payload.bytes(layout.tiles_at(), "the table of tiles");
  TileWords& tile = *Scratch{workspace.scratch.reserve(sizeof(TileWords)).data()}.take<TileWords>(1);
  for (uint32_t index = 0; index < tile_count(layout.runs); ++index) {
    const TileStart start = layout.start_of(index, header, bytes.data());
    const TileStart end = layout.start_of(index + 1, header, bytes.data());
    const uint64_t at = offset + start.byte;
    RunStorage own = list.from(size_t{index} * tile_runs);
    own.lengths = own.lengths.first(layout.runs_in(index));
    const auto items = layout.has_room(index, start, end, header.payload_size)
                           ? unpack_tile(bytes.subspan(start.byte, end.byte - start.byte), tile, own)
                           : std::nullopt;
    if (!items) refuse(at, "tile {} has an unknown predictor, or not the size that its groups need", index);
    if (start.item + *items != end.item)
      refuse(at, "the runs of tile {} end at item {}, and not at {}", index, start.item + *items, end.item);
  }
}

}  // namespace streak::codec::bitpacked
