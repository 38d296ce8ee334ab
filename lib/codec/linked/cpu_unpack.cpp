#include "codec/linked/cpu.hpp"
#include "codec/linked/cpu_steps.hpp"
#include "codec/linked/gpu.hpp"

namespace streak::codec::linked {

std::optional<Outline> outline_of(const PackedFrame& frame) {
  const FrameHeader& header = frame.header;
  const size_t odd_size = header.layout.phase + header.layout.tail_size(header.size);
  if (header.coding != Coding::linked || frame.payload.size() < odd_size) return std::nullopt;
  const BitSource source{frame.payload.data() + odd_size, static_cast<uint32_t>(frame.payload.size() - odd_size)};
  Outline outline;
  if (!read_outline(source, header.runs, static_cast<uint32_t>(header.layout.width), outline)) return std::nullopt;
  return outline;
}

bool read_tables(BitSource preamble, const Outline& outline, DecodeTables& tables) {
  if (!read_entries<SingleThread>(preamble, outline, tables)) return false;
  for (uint32_t table = 0; table < table_count; ++table) {
    for (uint32_t symbol = 0; outline.has_table(table) && symbol < max_of(tables.weights[table].size, 1); ++symbol) {
      const DecodeEntry& entry = tables.entries[table][symbol];
      std::fill_n(tables.symbols.data() + size_t{table} * slot_count + entry.first_slot, entry.slots,
                  static_cast<uint8_t>(symbol));
    }
  }
  return true;
}

uint64_t unpack(const FrameHeader& header, Cursor& payload, const Runs& runs, const RunStorage& list,
                Workspace& workspace) {
  const uint64_t offset = payload.offset();
  const ByteView bytes = payload.bytes(payload.rest().size(), "the lanes");
  const BitSource source{bytes.data(), static_cast<uint32_t>(bytes.size())};
  const auto width = static_cast<uint32_t>(list.width);
  Outline outline;
  if (!read_outline(source, header.runs, width, outline)) refuse(offset, "the preamble is damaged, or cut short");

  const size_t label_count = outline.last_label + size_t{1};
  const size_t labelled_bytes = LabelledRuns::bytes_for(header.runs);
  const size_t size =
      sizeof(DecodeTables) + decode_scratch_bytes + labelled_bytes + label_count * (width + sizeof(uint64_t));
  Scratch scratch{workspace.scratch.reserve(size + 1 * KiB).data()};
  DecodeTables& tables = *scratch.take<DecodeTables>(1);
  if (!read_tables(source, outline, tables)) refuse(offset, "the weights of a table are damaged");
  const std::span palette{scratch.take<std::byte>(label_count * width), label_count * width};
  read_palette<SingleThread>(source, outline, width, palette.data());

  const LabelledRuns labelled{{scratch.take<std::byte>(labelled_bytes), labelled_bytes}, header.runs};
  ResolvedRuns resolved{labelled, header.stride, outline.last_label + 1, offset};
  decode_lanes(source, outline, tables, resolved, scratch);
  if (std::cmp_not_equal(resolved.labels_used, label_count))
    refuse(offset, "the palette has labels that are never new");
  if (const auto items = static_cast<size_t>(labelled.ends[labelled.count - 1]); items != header.items()) {
    refuse(offset, "the runs cover {} items, but the frame has {}", items, header.items());
  }
  unlabel_runs(labelled, label_count, {palette, offset}, list);
  return content_check(runs, {labelled, palette}, scratch.take<uint64_t>(label_count));
}

}  // namespace streak::codec::linked
