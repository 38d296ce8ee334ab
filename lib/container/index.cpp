#include "container/index.hpp"

#include "codec/checksum.hpp"
#include "support/error.hpp"

namespace streak::container {
namespace {

using codec::checksum;

template <class Record>
std::optional<Record> record_at(io::Source& source, uint64_t position) try {
  HeaderBytes buffer;
  const RecordHeader header = parse_record_header(source.read(position, buffer), position);
  const auto* record = std::get_if<Record>(&header);
  return record ? std::optional{*record} : std::nullopt;
} catch (const Error&) {
  return std::nullopt;
}

// Each end record leads to the one before.
std::optional<EndHeader> stream_before(io::Source& source, uint64_t position) {
  if (position < header_bytes) return std::nullopt;
  const auto end = record_at<EndHeader>(source, position - header_bytes);
  return end && end->encoded_size >= header_bytes && end->encoded_size <= position ? end : std::nullopt;
}

}  // namespace

IndexBuilder::IndexBuilder(Index start) : frames_{start.entries.size() * start.spacing}, index_{std::move(start)} {
  if (index_.entries.empty()) return;
  totals_ = index_.entries.back();
  index_.entries.pop_back();
}

void IndexBuilder::add(const AttributesHeader& attributes) {
  totals_.encoded_size += header_bytes + attributes.payload_size;
  totals_.chain = checksum(to_bytes(attributes), totals_.chain);
}

void IndexBuilder::add(const FrameHeader& frame) {
  if (frames_ > 0 && frames_ % index_.spacing == 0) {
    index_.entries.push_back(totals_);
    if (index_.entries.size() > Index::max_entries) thin_index();
  }
  totals_.plain_size += frame.size;
  totals_.encoded_size += header_bytes + frame.payload_size;
  if (lists_runs(frame.coding)) totals_.listed_size += frame.size;
  totals_.chain = checksum(to_bytes(frame), totals_.chain);
  ++frames_;
}

void IndexBuilder::thin_index() {
  auto& entries = index_.entries;
  for (size_t kept = 0; kept < entries.size() / 2; ++kept) entries[kept] = entries[2 * kept + 1];
  entries.resize(entries.size() / 2);
  index_.spacing *= 2;
}

Trailer IndexBuilder::trailer() const {
  Trailer trailer{.entries = std::as_bytes(std::span{index_.entries})};
  const auto index_size = static_cast<uint32_t>(trailer.entries.size());
  if (index_size > 0) {
    trailer.index_header = to_bytes(
        IndexHeader{.spacing = index_.spacing, .payload_size = index_size, .content_check = checksum(trailer.entries)});
  }
  const size_t trailer_size = index_size > 0 ? 2 * header_bytes + index_size : header_bytes;
  trailer.end_header = to_bytes(EndHeader{.plain_size = totals_.plain_size,
                                          .encoded_size = totals_.encoded_size + trailer_size,
                                          .listed_size = totals_.listed_size,
                                          .index_size = index_size,
                                          .stream_check = totals_.chain});
  return trailer;
}

std::optional<Index> read_index(io::Source& source, const EndHeader& end, uint64_t stream_end) {
  if (end.index_size == 0) return Index{};
  const size_t count = end.index_size / sizeof(Totals);
  if (count == 0 || count > Index::max_entries ||
      end.index_size + 2 * header_bytes > std::min(end.encoded_size, stream_end))
    return std::nullopt;
  const uint64_t payload_position = stream_end - header_bytes - end.index_size;
  const auto header = record_at<IndexHeader>(source, payload_position - header_bytes);
  if (!header || header->spacing == 0 || header->payload_size != end.index_size) return std::nullopt;

  Index index{.spacing = header->spacing, .entries = std::vector<Totals>(count)};
  const auto buffer = std::as_writable_bytes(std::span{index.entries});
  copy_into(buffer, io::read_exactly(source, payload_position, buffer));
  const auto is_inside = [&](const Totals& entry) { return entry.encoded_size < end.encoded_size; };
  if (checksum(buffer) != header->content_check || !std::ranges::all_of(index.entries, is_inside)) return std::nullopt;
  return index;
}

std::optional<SizeHint> add_up_streams(io::Source& source, std::vector<StreamEnd>* ends) {
  constexpr uint64_t listed_every = 8;
  SizeHint sum;
  uint64_t position = source.size().value_or(0);
  for (uint64_t count = 1; const auto end = stream_before(source, position); ++count) {
    if (end->plain_size > max_plain_bytes - sum.plain_size) break;
    sum.plain_size += end->plain_size;
    sum.work += std::min(end->listed_size, end->plain_size);
    position -= end->encoded_size;
    if (position == 0) return sum;
    if (ends != nullptr && count % listed_every == 0) ends->push_back({position, sum.plain_size});
  }
  return std::nullopt;
}

std::optional<SeekPoint> find_seek_point(io::Source& source, uint64_t plain_size, uint64_t plain_offset,
                                         std::span<const StreamEnd> ends) {
  const auto before = std::ranges::lower_bound(ends, plain_size - plain_offset, {}, &StreamEnd::plain_after);
  const StreamEnd from = before == ends.begin() ? StreamEnd{source.size().value_or(0)} : *std::prev(before);
  SeekPoint point{.stream_position = from.position, .stream_plain_offset = plain_size - from.plain_after};
  while (const auto end = stream_before(source, point.stream_position)) {
    point.stream_position -= end->encoded_size;
    point.stream_plain_offset -= end->plain_size;
    if (point.stream_plain_offset > plain_offset) continue;

    auto index = read_index(source, *end, point.stream_position + end->encoded_size);
    if (!index) break;
    auto& entries = index->entries;
    const auto is_later = [&](const Totals& entry) {
      return entry.plain_size > plain_offset - point.stream_plain_offset;
    };
    const auto later = std::ranges::find_if(entries, is_later);
    if (later != entries.end()) point.next = *later;
    entries.erase(later, entries.end());
    point.index = std::move(*index);
    return point;
  }
  return std::nullopt;
}

}  // namespace streak::container
