#include "format/strk/ledger.hpp"

#include "format/appender.hpp"
#include "format/strk/checksum.hpp"

namespace streak::strk {

Ledger::Ledger(Index start) : frames_{start.entries.size() * start.spacing}, index_{std::move(start)} {
  if (index_.entries.empty()) return;
  totals_ = index_.entries.back();
  index_.entries.pop_back();
}

void Ledger::add(const FrameHeader& frame) {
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

void Ledger::thin_index() {
  auto& entries = index_.entries;
  for (size_t kept = 0; kept < entries.size() / 2; ++kept) entries[kept] = entries[2 * kept + 1];
  entries.resize(entries.size() / 2);
  index_.spacing *= 2;
}

std::vector<std::byte> Ledger::trailer() const {
  const ByteView entries = std::as_bytes(std::span{index_.entries});
  const auto index_size = static_cast<uint32_t>(entries.size());
  std::vector<std::byte> trailer(entries.empty() ? header_bytes : 2 * header_bytes + index_size);
  format::Appender out{trailer};
  if (!entries.empty()) {
    out.bytes(to_bytes(
        IndexHeader{.spacing = index_.spacing, .payload_size = index_size, .content_check = checksum(entries)}));
    out.bytes(entries);
  }
  out.bytes(to_bytes(EndHeader{.plain_size = totals_.plain_size,
                               .encoded_size = totals_.encoded_size + trailer.size(),
                               .listed_size = totals_.listed_size,
                               .index_size = index_size,
                               .stream_check = totals_.chain}));
  return trailer;
}

}  // namespace streak::strk
