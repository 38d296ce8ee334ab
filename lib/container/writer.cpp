#include "container/writer.hpp"

#include "codec/checksum.hpp"
#include "codec/select.hpp"
#include "codec/zstd.hpp"

namespace streak::container {

Writer::Writer(io::Sink& sink, const Attributes& attributes) : sink_{&sink} {
  if (attributes.empty()) return;
  constexpr int zstd_level = 3;
  const std::vector<std::byte> plain = pack_attributes(attributes);
  codec::Compressor compressor;
  PackedFrame record{.payload = compressor.shrink(plain, zstd_level, codec::Repeats::likely).value_or(plain)};
  const uint64_t check = codec::checksum(record.payload);
  codec::Payload hidden;
  hide_record_headers(record, hidden);
  const AttributesHeader header{.size = static_cast<uint32_t>(plain.size()),
                                .payload_size = static_cast<uint32_t>(record.payload.size()),
                                .xor_key = record.header.xor_key,
                                .content_check = check};
  index_.add(header);
  sink.write(to_bytes(header));
  sink.write(record.payload);
}

void Writer::write(const Fill& fill) {
  if (open_fill_ && open_fill_->absorb(fill)) return;
  close_fill();
  open_fill_ = fill;
}

void Writer::write_header(const FrameHeader& header) {
  close_fill();
  put_header(header);
}

uint64_t Writer::finish() {
  close_fill();
  uint64_t size = index_.totals().encoded_size;
  const Trailer trailer = index_.trailer();
  for (const ByteView part : trailer.parts()) {
    if (!part.empty()) sink_->write(part);
    size += part.size();
  }
  return size;
}

void Writer::close_fill() {
  if (!open_fill_) return;
  const PackedFrame frame = codec::pack(*open_fill_);
  put_header(frame.header);
  sink_->write(frame.payload);
  open_fill_.reset();
}

void Writer::put_header(FrameHeader header) {
  header.offset = index_.totals().plain_size;
  index_.add(header);
  sink_->write(to_bytes(header));
}

}  // namespace streak::container
