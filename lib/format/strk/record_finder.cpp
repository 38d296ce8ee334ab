#include "format/strk/record_finder.hpp"

#include <utility>

#include <streak/error.hpp>

namespace streak::strk {

uint64_t Record::end() const {
  const auto* frame = std::get_if<FrameHeader>(&header);
  const auto* index = std::get_if<IndexHeader>(&header);
  return position + header_bytes + (frame ? frame->payload_size : 0) + (index ? index->payload_size : 0);
}

RecordFinder::RecordFinder(const io::Source& source)
    : source_{&source}, size_{source.size().value_or(0)}, next_{find(0, 0)} {}

std::optional<Record> RecordFinder::next() {
  if (!next_) return std::nullopt;
  Record record = *next_;
  next_ = find(record.end(), record.position + 1);  // Its payload may have lost bytes.
  record.is_cut = (next_ ? next_->position : size_) < record.end();
  return record;
}

std::optional<Record> RecordFinder::find(uint64_t expected, uint64_t earliest) const {
  auto record = record_at(expected);
  for (uint64_t from = earliest; !record && from < size_; ++from) {
    from = search(from);
    record = record_at(from);
    if (record) record->follows_damage = true;
  }
  return record;
}

// Empty if it cannot be read.
ByteView RecordFinder::read(uint64_t position, std::span<std::byte> room) const try {
  if (position >= size_) return {};
  return source_->fetch({.offset = position, .size = std::min<uint64_t>(room.size(), size_ - position)}, room);
} catch (const Error&) {
  return {};
}

std::optional<Record> RecordFinder::record_at(uint64_t position) const try {
  HeaderBytes room;
  const ByteView bytes = read(position, room);
  if (!find_header(bytes)) return std::nullopt;
  return Record{.header = parse_header(bytes, position), .position = position};
} catch (const Error&) {
  return std::nullopt;
}

// Page by page, so that a bad sector hides no more than itself.
uint64_t RecordFinder::search(uint64_t from) const {
  constexpr size_t page_bytes = 4 * KiB;
  for (std::array<std::byte, page_bytes + header_bytes - 1> room; from < size_;) {
    const size_t step = page_bytes - from % page_bytes;
    ByteView bytes = read(from, std::span{room}.first(step + header_bytes - 1));
    if (bytes.empty()) bytes = read(from, std::span{room}.first(step));
    if (const auto found = find_header(bytes)) return from + *found;
    from += step;
  }
  return size_;
}

}  // namespace streak::strk
