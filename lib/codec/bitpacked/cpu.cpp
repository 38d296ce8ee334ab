#include "codec/bitpacked/cpu.hpp"

#include "codec/bitpacked/cpu_tile.hpp"
#include "codec/items.hpp"

namespace streak::codec::bitpacked {
namespace {

// The last group is filled up with runs that need no bits. Returns the number of items.
uint32_t load_tile(const RunList& list, TileWords& tile) {
  const size_t count = list.count();
  const size_t padded = round_up(count, group_runs);
  tile.runs = static_cast<uint32_t>(count);
  uint32_t items = 0;
  for (size_t run = 0; run < count; ++run) {
    items += list.lengths[run];
    tile.lengths[run] = list.lengths[run] - 1;
  }
  std::fill(tile.lengths.data() + count, tile.lengths.data() + padded, 0);
  by_width(list.width, [&](auto width) {
    unrolled<column_count(width())>([&, values = list.values.data()](uint32_t column) {
      uint32_t* words = tile.column(column);
      for (size_t run = 0; run < count; ++run) words[run] = load_column(values + run * width, width, column);
      words[-1] = words[0];
      std::fill(words + count, words + padded, words[count - 1]);
    });
  });
  return items;
}

template <Predictor Kind>
void store_values(const TileWords& tile, std::byte* values) {
  by_width(tile.width, [&](auto width) {
    unrolled<column_count(width())>([&, values, count = size_t{tile.runs}](uint32_t column) {
      const uint32_t* residuals = tile.column(column);
      uint32_t value = residuals[-1];
#pragma GCC unroll 4
      for (size_t run = 0; run < count; ++run) {
        value = value_from(Kind, residuals[run], value);
        store_column(value, values + run * width, width, column);
      }
    });
  });
}

// Returns their sum.
uint64_t store_lengths(const TileWords& tile, uint32_t* lengths) {
  uint64_t items = 0;
  for (size_t run = 0, count = tile.runs; run < count; ++run) items += lengths[run] = tile.lengths[run] + 1;
  return items;
}

}  // namespace

bool pack(const Runs& runs, Workspace& workspace, Payload& payload) {
  const PayloadLayout layout{runs.layout(), runs.size, static_cast<uint32_t>(runs.list.count())};
  Scratch scratch{workspace.scratch.reserve(sizeof(TileWords) + payload_bound(tile_runs, max_width) + 1 * KiB).data()};
  TileWords& tile = *scratch.take<TileWords>(1);
  tile.width = layout.width;
  payload.assign(layout.tiles_at(), std::byte{0});
  std::ranges::copy(runs.tail, std::ranges::copy(runs.head, payload.begin()).out);
  for (uint32_t index = 0, item = 0; index < tile_count(layout.runs) && payload.size() < runs.size; ++index) {
    const TileStart start{static_cast<uint32_t>(payload.size()), item};
    if (index > 0) memcpy(&payload[layout.entry_at(index)], &start, sizeof start);
    item += load_tile(runs.list.part(size_t{index} * tile_runs, layout.runs_in(index)), tile);
    payload.insert(payload.end(), scratch.next, scratch.next + pack_tile(tile, scratch.next));
  }
  return payload.size() < runs.size;
}

void unpack(const FrameHeader& header, Cursor payload, const RunStorage& list, Workspace& workspace) {
  const uint64_t offset = payload.offset();
  const ByteView bytes = payload.rest();
  const PayloadLayout layout{header.layout, header.size, header.runs};
  payload.bytes(layout.tiles_at(), "the table of tiles");
  TileWords& tile = *Scratch{workspace.scratch.reserve(sizeof(TileWords)).data()}.take<TileWords>(1);
  tile.width = layout.width;
  for (uint32_t index = 0; index < tile_count(layout.runs); ++index) {
    const TileStart start = layout.start_of(index, header, bytes.data());
    const TileStart end = layout.start_of(index + 1, header, bytes.data());
    const uint64_t at = offset + start.byte;
    tile.runs = layout.runs_in(index);
    if (!layout.has_room(index, start, end, header.payload_size) ||
        !unpack_tile(bytes.subspan(start.byte, end.byte - start.byte), tile)) {
      refuse(at, "tile {} does not have the size that its groups need", index);
    }
    const RunStorage own = list.from(size_t{index} * tile_runs);
    if (const uint64_t items = start.item + store_lengths(tile, own.lengths.data()); items != end.item)
      refuse(at, "the runs of tile {} end at item {}, and not at {}", index, items, end.item);
    const auto predictor = std::to_integer<uint32_t>(bytes[start.byte]);
    if (predictor >= predictor_count) refuse(at, "tile {} has the unknown predictor {}", index, predictor);
    const auto store = predictor == 0 ? store_values<Predictor::exclusive_or> : store_values<Predictor::difference>;
    store(tile, own.values.data());
  }
}

}  // namespace streak::codec::bitpacked
