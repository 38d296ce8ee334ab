#include "format/strk/scanner.hpp"

#include "format/cursor.hpp"
#include "io/source_view.hpp"

namespace streak::strk {

using format::refuse;

std::optional<ScannedFrame> Scanner::next(Buffer& payload_buffer) {
  for (HeaderBytes room;;) {
    const ByteView bytes = source_->read(room);
    if (!ledger_) {
      if (!starts_stream(bytes)) return std::nullopt;
      ledger_.emplace();
    }
    if (const auto frame = take_record(bytes, *ledger_, payload_buffer)) return frame;
  }
}

void Scanner::jump_to(Bookmark mark) {
  const Totals& totals = ledger_.emplace(std::move(mark.index)).totals();
  position_ = source_->skip(mark.stream_position + totals.encoded_size);
  plain_size_ = mark.stream_plain_offset + totals.plain_size;
}

void Scanner::confirm(const std::optional<Totals>& entry) {
  HeaderBytes room;
  for (Buffer payload; ledger_; take_record(source_->read(room), *ledger_, payload)) {
    if (!entry || ledger_->totals().plain_size < entry->plain_size) continue;
    if (ledger_->totals() == *entry) return;
    refuse(position_, "the index does not match the frames before here: one is missing or from another file");
  }
}

// Nothing if it is the stream's trailer.
std::optional<ScannedFrame> Scanner::take_record(ByteView header_read, Ledger& ledger, Buffer& payload_buffer) {
  if (header_read.empty()) refuse(position_, "the file is cut short: its end record is missing");
  const Header header = parse_header(header_read, position_);
  if (const auto* frame = std::get_if<FrameHeader>(&header)) return take_frame(*frame, ledger, payload_buffer);
  check_trailer(header_read, ledger);
  ledger_.reset();
  ++streams_;
  return std::nullopt;
}

// False at the file's proper end.
bool Scanner::starts_stream(ByteView first_header) const {
  if (first_header.empty() && streams_ > 0) return false;
  if (first_header.empty()) refuse(0, "not a .strk file: it is empty");
  if (starts_with_sync(first_header)) return true;
  if (streams_ == 0) refuse(0, "not a .strk file");
  refuse(position_, "junk after the end of the .strk data");
}

ScannedFrame Scanner::take_frame(const FrameHeader& header, Ledger& ledger, Buffer& payload_buffer) {
  if (header.offset != ledger.totals().plain_size) {
    refuse(position_, "a frame is missing or out of place: this one is for plain offset {}, not {}", header.offset,
           ledger.totals().plain_size);
  }
  if (header.size > max_plain_bytes - plain_size_) refuse(position_, "{}", too_many_plain_bytes);
  const auto room = payload_buffer.reserve_whole(header.payload_size);
  const ScannedFrame frame{.header = header, .position = position_, .payload = source_->claim(room), .room = room};
  position_ += header_bytes + frame.payload.size;
  if (frame.payload.size < header.payload_size) refuse(position_, "the file is cut short, inside a frame");
  plain_size_ += header.size;
  ledger.add(header);
  return frame;
}

void Scanner::check_trailer(ByteView first_header, const Ledger& ledger) {
  const std::vector<std::byte> expected = ledger.trailer();
  const auto compare = [&](ByteView found, ByteView wanted) {
    const auto at = position_ + static_cast<size_t>(std::ranges::mismatch(found, wanted).in1 - found.begin());
    if (at < position_ + found.size()) {
      refuse(at, "the trailer does not match the frames: it is damaged, or a frame is missing or from another file");
    }
    if (found.size() < wanted.size()) refuse(at, "the file is cut short, inside its trailer");
    position_ = at;
  };
  compare(first_header, ByteView{expected}.first(header_bytes));
  std::vector<std::byte> rest(expected.size() - header_bytes);
  if (!rest.empty()) compare(source_->read(rest), ByteView{expected}.subspan(header_bytes));
}

uint64_t scan_whole(const io::Source& source) {
  io::SourceView view{source};
  Scanner scanner{view};
  for (Buffer payload; scanner.next(payload);) {
  }
  return scanner.plain_size();
}

}  // namespace streak::strk
