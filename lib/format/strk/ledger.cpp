#include "format/strk/ledger.hpp"

#include "format/appender.hpp"

namespace streak::strk {

void Ledger::add(const FrameHeader& frame) {
  if (frames_ > 0 && frames_ % index_spacing_ == 0) {
    index_.push_back({.plain_offset = plain_size_, .position = encoded_size_});
    if (index_.size() > max_index_entries) thin_index();
  }
  headers_.add(to_bytes(frame));
  plain_size_ += frame.size;
  encoded_size_ += header_bytes + frame.payload_size;
  if (lists_runs(frame.coding)) listed_size_ += frame.size;
  ++frames_;
}

void Ledger::thin_index() {
  for (size_t kept = 0; kept < index_.size() / 2; ++kept) index_[kept] = index_[2 * kept + 1];
  index_.resize(index_.size() / 2);
  index_spacing_ *= 2;
}

std::vector<std::byte> Ledger::trailer() const {
  const ByteView entries = std::as_bytes(std::span{index_});
  const auto index_size = static_cast<uint32_t>(entries.size());
  std::vector<std::byte> trailer(index_.empty() ? header_bytes : 2 * header_bytes + index_size);
  format::Appender out{trailer};
  if (!index_.empty()) {
    out.bytes(to_bytes(IndexHeader{.payload_size = index_size, .content_check = checksum(entries)}));
    out.bytes(entries);
  }
  out.bytes(to_bytes(EndHeader{.plain_size = plain_size_,
                               .encoded_size = encoded_size_ + trailer.size(),
                               .listed_size = listed_size_,
                               .index_size = index_size,
                               .stream_check = headers_.value()}));
  return trailer;
}

}  // namespace streak::strk
