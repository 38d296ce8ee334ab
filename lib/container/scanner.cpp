#include "container/scanner.hpp"

#include "codec/checksum.hpp"
#include "codec/zstd.hpp"
#include "support/cursor.hpp"
#include "support/error.hpp"

namespace streak::container {
namespace {

// Checked, and without its XOR key.
ByteView read_payload(const AttributesHeader& header, io::SourceCursor& cursor, Buffer& buffer) {
  const uint64_t position = cursor.position() - header_bytes;
  const auto memory = buffer.reserve(header.payload_size);
  PackedFrame record{.header = {.xor_key = header.xor_key}, .payload = cursor.read(memory)};
  if (record.payload.size() < header.payload_size)
    refuse(cursor.position(), "the file is cut short, inside its attributes");
  remove_xor_key(record, memory);
  if (codec::checksum(record.payload) != header.content_check)
    refuse(position, "the attributes are damaged: their checksum does not match");
  return record.payload;
}

}  // namespace

std::optional<PackedFrame> Scanner::next(Buffer& buffer) {
  for (HeaderBytes header;;) {
    const ByteView bytes = cursor_.read(header);
    if (!index_) {
      if (!starts_stream(bytes)) return std::nullopt;
      index_.emplace();
    }
    if (const auto frame = take_record(bytes, *index_, buffer)) return frame;
  }
}

void Scanner::jump_to(SeekPoint point) {
  const Totals& totals = index_.emplace(std::move(point.index)).totals();
  cursor_.skip(point.stream_position + totals.encoded_size);
  plain_size_ = point.stream_plain_offset + totals.plain_size;
}

void Scanner::confirm(const std::optional<Totals>& entry) {
  HeaderBytes header;
  for (Buffer buffer; index_; take_record(cursor_.read(header), *index_, buffer)) {
    if (!entry || index_->totals().plain_size < entry->plain_size) continue;
    if (index_->totals() == *entry) return;
    refuse(position(), "the index does not match the frames before here: one is missing or from another file");
  }
}

// False at the file's proper end.
bool Scanner::starts_stream(ByteView first_header) const {
  if (first_header.empty() && streams_ > 0) return false;
  if (first_header.empty()) refuse(0, "not a .strk file: it is empty");
  if (starts_with_sync(first_header)) return true;
  if (streams_ == 0) refuse(0, "not a .strk file");
  refuse(position() - first_header.size(), "junk after the end of the .strk data");
}

// Nothing unless it is a frame.
std::optional<PackedFrame> Scanner::take_record(ByteView header_read, IndexBuilder& index, Buffer& buffer) {
  if (header_read.empty()) refuse(position(), "the file is cut short: its end record is missing");
  const RecordHeader header = parse_record_header(header_read, position() - header_read.size());
  if (const auto* frame = std::get_if<FrameHeader>(&header)) return take_frame(*frame, index, buffer);
  if (const auto* attributes = std::get_if<AttributesHeader>(&header)) {
    take_attributes(*attributes, index);
    return std::nullopt;
  }
  check_trailer(header_read, index);
  index_.reset();
  ++streams_;
  return std::nullopt;
}

PackedFrame Scanner::take_frame(const FrameHeader& header, IndexBuilder& index, Buffer& buffer) {
  PackedFrame frame{.header = header, .position = position() - header_bytes};
  if (header.offset != index.totals().plain_size) {
    refuse(frame.position, "a frame is missing or out of place: this one is for plain offset {}, not {}", header.offset,
           index.totals().plain_size);
  }
  if (header.size > max_plain_bytes - plain_size_) refuse(frame.position, "{}", too_many_plain_bytes);
  const uint64_t end = position() + header.payload_size;
  if (cursor_.source().size()) {
    cursor_.skip(header.payload_size);
  } else {
    frame.payload = cursor_.read(buffer.reserve_whole(header.payload_size));
  }
  if (position() < end) refuse(position(), "the file is cut short, inside a frame");
  plain_size_ += header.size;
  index.add(header);
  return frame;
}

void Scanner::take_attributes(const AttributesHeader& header, IndexBuilder& index) {
  if (index.totals().encoded_size > 0) refuse(position() - header_bytes, "attributes come after the stream's start");
  Buffer buffer;
  read_payload(header, cursor_, buffer);
  index.add(header);
  ++attribute_records_;
}

void Scanner::check_trailer(ByteView first_header, const IndexBuilder& index) {
  const Trailer trailer = index.trailer();
  Buffer buffer;
  for (const ByteView wanted : trailer.parts()) {
    if (wanted.empty()) continue;
    const ByteView found =
        first_header.empty() ? cursor_.read(buffer.reserve(wanted.size())) : std::exchange(first_header, {});
    const uint64_t at = position() - found.size() + common_prefix(found, wanted);
    if (at < position()) {
      refuse(at, "the trailer does not match the frames: it is damaged, or a frame is missing or from another file");
    }
    if (found.size() < wanted.size()) refuse(at, "the file is cut short, inside its trailer");
  }
}

Attributes read_attributes(io::Source& source) {
  io::SourceCursor cursor{source};
  HeaderBytes buffer;
  const ByteView start = cursor.read(buffer);
  if (!starts_attributes(start)) return {};
  const auto header = std::get<AttributesHeader>(parse_record_header(start, 0));
  Buffer packed;
  Buffer unpacked;
  ByteView bytes = read_payload(header, cursor, packed);
  if (bytes.size() < header.size)
    bytes = codec::Decompressor{}.restore(bytes, header_bytes, unpacked.reserve(header.size));
  if (bytes.size() < header.size)
    refuse(header_bytes, "the attributes have {} bytes, not {}", bytes.size(), header.size);
  return unpack_attributes(Cursor::unpacked_from(header_bytes, bytes));
}

uint64_t scan_whole(io::Source& source) {
  Scanner scanner{source};
  for (Buffer buffer; scanner.next(buffer);) {
  }
  return scanner.plain_size();
}

}  // namespace streak::container
