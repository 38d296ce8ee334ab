#include "container/record_finder.hpp"

#include <streak/error.hpp>

namespace streak::container {

uint64_t Record::end() const {
  const auto payload_size = [](const auto& each) -> uint64_t {
    if constexpr (requires { each.payload_size; }) return each.payload_size;
    return 0;
  };
  return position + header_bytes + std::visit(payload_size, header);
}

RecordFinder::RecordFinder(io::Source& source)
    : source_{&source}, size_{source.size().value_or(0)}, next_{first_from(0)} {
  if (next_) next_->follows_damage = next_->position != 0;
}

std::optional<Record> RecordFinder::next() {
  if (!next_) return std::nullopt;
  Record record = *next_;
  next_ = record_at(record.end());
  // Its payload may have lost bytes, and then its end may even fall on some later header.
  if (!next_ || !follows_on(record, *next_)) next_ = first_from(record.position + 1);
  if (next_) next_->follows_damage = next_->position != record.end();
  record.is_cut = (next_ ? next_->position : size_) < record.end();
  return record;
}

bool RecordFinder::follows_on(const Record& record, const Record& next) const {
  const auto* frame = std::get_if<FrameHeader>(&record.header);
  const auto* index = std::get_if<IndexHeader>(&record.header);
  if (std::holds_alternative<AttributesHeader>(record.header))
    return false;                     // A search passes a payload that is whole.
  if (!frame && !index) return true;  // It has no payload to lose.
  if (const auto* next_frame = std::get_if<FrameHeader>(&next.header)) {
    return frame != nullptr && next_frame->offset == frame->plain_end();
  }
  const auto last = frame && std::holds_alternative<IndexHeader>(next.header) ? record_at(next.end()) : next;
  if (!last) return false;
  const auto* end = std::get_if<EndHeader>(&last->header);
  if (!end) return false;
  // An end record that is the stream's own starts the stream no later than this record.
  const bool reaches_back = end->encoded_size >= last->end() - record.position;
  return reaches_back && (frame ? end->plain_size == frame->plain_end() : end->index_size == index->payload_size);
}

std::optional<Record> RecordFinder::first_from(uint64_t position) const {
  for (; position < size_; ++position) {
    position = search(position);
    if (const auto record = record_at(position)) return record;
  }
  return std::nullopt;
}

// Empty if it cannot be read.
ByteView RecordFinder::read(uint64_t position, std::span<std::byte> buffer) const try {
  if (position >= size_) return {};
  return source_->read(position, buffer.first(std::min<uint64_t>(buffer.size(), size_ - position)));
} catch (const Error&) {
  return {};
}

std::optional<Record> RecordFinder::record_at(uint64_t position) const try {
  HeaderBytes buffer;
  const ByteView bytes = read(position, buffer);
  if (!find_record_header(bytes)) return std::nullopt;
  return Record{.header = parse_record_header(bytes, position), .position = position};
} catch (const Error&) {
  return std::nullopt;
}

// Page by page, so that a bad sector hides no more than itself.
uint64_t RecordFinder::search(uint64_t from) const {
  constexpr size_t page_bytes = 4 * KiB;
  for (std::array<std::byte, page_bytes + header_bytes - 1> buffer; from < size_;) {
    const size_t step = page_bytes - from % page_bytes;
    ByteView bytes = read(from, std::span{buffer}.first(step + header_bytes - 1));
    if (bytes.empty()) bytes = read(from, std::span{buffer}.first(step));
    if (const auto found = find_record_header(bytes)) return from + *found;
    from += step;
  }
  return size_;
}

}  // namespace streak::container
