#include "format/strk/directory.hpp"

#include <streak/error.hpp>

#include "format/strk/checksum.hpp"

namespace streak::strk {
namespace {

template <class Record>
std::optional<Record> record_at(const io::Source& source, uint64_t position) try {
  HeaderBytes room;
  const Header header = parse_header(source.fetch({.offset = position, .size = header_bytes}, room), position);
  const auto* record = std::get_if<Record>(&header);
  return record ? std::optional{*record} : std::nullopt;
} catch (const Error&) {
  return std::nullopt;
}

// Each end record leads to the one before.
std::optional<EndHeader> stream_before(const io::Source& source, uint64_t position) {
  if (position < header_bytes) return std::nullopt;
  const auto end = record_at<EndHeader>(source, position - header_bytes);
  return end && end->encoded_size >= header_bytes && end->encoded_size <= position ? end : std::nullopt;
}

}  // namespace

std::optional<Index> read_index(const io::Source& source, const EndHeader& end, uint64_t stream_end) {
  if (end.index_size == 0) return Index{};
  const size_t count = end.index_size / sizeof(Totals);
  if (count == 0 || count > Index::max_entries ||
      end.index_size + 2 * header_bytes > std::min(end.encoded_size, stream_end))
    return std::nullopt;
  const uint64_t payload_position = stream_end - header_bytes - end.index_size;
  const auto header = record_at<IndexHeader>(source, payload_position - header_bytes);
  if (!header || header->spacing == 0 || header->payload_size != end.index_size) return std::nullopt;

  Index index{.spacing = header->spacing, .entries = std::vector<Totals>(count)};
  const auto room = std::as_writable_bytes(std::span{index.entries});
  const ByteView payload = source.fetch({.offset = payload_position, .size = room.size()}, room);
  if (payload.data() != room.data()) std::ranges::copy(payload, room.begin());
  const auto is_inside = [&](const Totals& entry) { return entry.encoded_size < end.encoded_size; };
  if (checksum(room) != header->content_check || !std::ranges::all_of(index.entries, is_inside)) return std::nullopt;
  return index;
}

std::optional<format::Forecast> add_up_streams(const io::Source& source) {
  format::Forecast sum;
  uint64_t position = source.size().value_or(0);
  while (const auto end = stream_before(source, position)) {
    if (end->plain_size > max_plain_bytes - sum.plain_size) break;
    sum.plain_size += end->plain_size;
    sum.work += std::min(end->listed_size, end->plain_size);
    position -= end->encoded_size;
    if (position == 0) return sum;
  }
  return std::nullopt;
}

std::optional<Bookmark> find_bookmark(const io::Source& source, uint64_t plain_size, uint64_t plain_offset) {
  Bookmark mark{.stream_position = source.size().value_or(0), .stream_plain_offset = plain_size};
  while (const auto end = stream_before(source, mark.stream_position)) {
    mark.stream_position -= end->encoded_size;
    mark.stream_plain_offset -= end->plain_size;
    if (mark.stream_plain_offset > plain_offset) continue;

    auto index = read_index(source, *end, mark.stream_position + end->encoded_size);
    if (!index) break;
    auto& entries = index->entries;
    const auto is_later = [&](const Totals& entry) {
      return entry.plain_size > plain_offset - mark.stream_plain_offset;
    };
    const auto later = std::ranges::find_if(entries, is_later);
    if (later != entries.end()) mark.next = *later;
    entries.erase(later, entries.end());
    mark.index = std::move(*index);
    return mark;
  }
  return std::nullopt;
}

}  // namespace streak::strk
