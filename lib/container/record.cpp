#include "container/record.hpp"

#include "codec/checksum.hpp"
#include "support/cursor.hpp"
#include "support/simd.hpp"

namespace streak::container {
namespace {

using codec::checksum;
using codec::Coding;

constexpr auto sync_word = std::bit_cast<std::array<std::byte, 4>>(codec::sync_word);
constexpr uint8_t version = 1;
constexpr uint8_t end_type = 0;
constexpr uint8_t index_type = 1;
constexpr uint8_t attributes_type = 128;
constexpr int stride_bits = 24;
constexpr size_t checked_bytes = header_bytes - sizeof(uint32_t);

uint32_t header_check(ByteView header) { return static_cast<uint32_t>(checksum(header.first(checked_bytes))); }

bool has_right_check(ByteView header) {
  return Cursor{header.subspan(checked_bytes), 0}.little_endian<uint32_t>("the check") == header_check(header);
}

template <class PutFields>
HeaderBytes make_header(uint8_t type, const PutFields& put_fields) {
  HeaderBytes bytes{};
  Appender out{bytes};
  out.bytes(sync_word);
  out.little_endian(version);
  out.little_endian(type);
  put_fields(out);
  out.little_endian(header_check(bytes));
  return bytes;
}

void take_reserved(Cursor& in, size_t size) {
  const uint64_t at = in.offset();
  if (!is_all_zeros(in.bytes(size, "a reserved field"))) {
    fail(ErrorCode::unsupported, "offset {}: a reserved field is in use: the file needs a newer streak", at);
  }
}

FrameHeader parse_frame(Cursor& in, Coding coding, uint64_t position) {
  FrameHeader frame{.coding = coding};
  frame.layout.width = in.little_endian<uint8_t>("the width");
  frame.layout.phase = in.little_endian<uint8_t>("the phase");
  frame.offset = in.little_endian<uint64_t>("the plain offset");
  frame.size = in.little_endian<uint64_t>("the plain size");
  frame.payload_size = in.little_endian<uint32_t>("the payload size");
  frame.runs = in.little_endian<uint32_t>("the run count");
  const auto stride_and_key = in.little_endian<uint32_t>("the stride");
  frame.stride = stride_and_key & ((1U << stride_bits) - 1);
  frame.xor_key = static_cast<uint8_t>(stride_and_key >> stride_bits);
  frame.content_check = in.little_endian<uint64_t>("the content check");
  check_header(frame, position);
  return frame;
}

IndexHeader parse_index(Cursor& in) {
  IndexHeader index;
  take_reserved(in, 2);
  index.spacing = in.little_endian<uint64_t>("the spacing");
  take_reserved(in, 8);
  index.payload_size = in.little_endian<uint32_t>("the payload size");
  take_reserved(in, 8);
  index.content_check = in.little_endian<uint64_t>("the content check");
  return index;
}

EndHeader parse_end(Cursor& in) {
  EndHeader end;
  take_reserved(in, 2);
  end.plain_size = in.little_endian<uint64_t>("the plain size");
  end.encoded_size = in.little_endian<uint64_t>("the encoded size");
  end.listed_size = in.little_endian<uint64_t>("the size in runs");
  end.index_size = in.little_endian<uint32_t>("the index size");
  end.stream_check = in.little_endian<uint64_t>("the stream check");
  return end;
}

AttributesHeader parse_attributes(Cursor& in, uint64_t position) {
  take_reserved(in, 10);
  AttributesHeader attributes{.size = in.little_endian<uint32_t>("the size")};
  take_reserved(in, 4);
  attributes.payload_size = in.little_endian<uint32_t>("the payload size");
  take_reserved(in, 7);
  attributes.xor_key = in.little_endian<uint8_t>("the XOR key");
  attributes.content_check = in.little_endian<uint64_t>("the content check");
  if (attributes.size >= max_attribute_bytes || attributes.payload_size > attributes.size ||
      attributes.payload_size == 0)
    refuse(position, "attributes of {} bytes cannot have a payload of {}", attributes.size, attributes.payload_size);
  return attributes;
}

void apply_xor_key(uint8_t key, ByteView from, std::span<std::byte> to) {
  std::ranges::transform(from, to.begin(), [key](std::byte byte) { return byte ^ std::byte{key}; });
}

}  // namespace

HeaderBytes to_bytes(const FrameHeader& header) {
  return make_header(static_cast<uint8_t>(header.coding), [&](Appender& out) {
    out.little_endian(static_cast<uint8_t>(header.layout.width));
    out.little_endian(static_cast<uint8_t>(header.layout.phase));
    out.little_endian(header.offset);
    out.little_endian(header.size);
    out.little_endian(header.payload_size);
    out.little_endian(header.runs);
    out.little_endian(header.stride | uint32_t{header.xor_key} << stride_bits);
    out.little_endian(header.content_check);
  });
}

HeaderBytes to_bytes(const IndexHeader& header) {
  return make_header(index_type, [&](Appender& out) {
    out.little_endian(uint16_t{0});
    out.little_endian(header.spacing);
    out.little_endian(uint64_t{0});
    out.little_endian(header.payload_size);
    out.little_endian(uint64_t{0});
    out.little_endian(header.content_check);
  });
}

HeaderBytes to_bytes(const EndHeader& header) {
  return make_header(end_type, [&](Appender& out) {
    out.little_endian(uint16_t{0});
    out.little_endian(header.plain_size);
    out.little_endian(header.encoded_size);
    out.little_endian(header.listed_size);
    out.little_endian(header.index_size);
    out.little_endian(header.stream_check);
  });
}

HeaderBytes to_bytes(const AttributesHeader& header) {
  return make_header(attributes_type, [&](Appender& out) {
    out.bytes(std::array<std::byte, 10>{});
    out.little_endian(uint64_t{header.size});
    out.little_endian(uint64_t{header.payload_size});
    out.little_endian(uint32_t{header.xor_key} << stride_bits);
    out.little_endian(header.content_check);
  });
}

bool starts_with_sync(ByteView bytes) {
  const size_t size = std::min(bytes.size(), sync_word.size());
  return std::ranges::equal(bytes.first(size), ByteView{sync_word}.first(size));
}

bool starts_attributes(ByteView bytes) {
  constexpr size_t type_offset = 5;
  return bytes.size() > type_offset && bytes[type_offset] == std::byte{attributes_type} && starts_with_sync(bytes);
}

std::optional<size_t> find_record_header(ByteView bytes) {
  constexpr size_t block_size = 1 * KiB;
  const size_t starts = bytes.size() - std::min(bytes.size(), header_bytes - 1);
  for (size_t block = 0; block < starts; block += block_size) {
    const size_t end = std::min(block + block_size, starts);
    if (!has_pair(bytes.subspan(block, end - block + 1), sync_word[0], sync_word[1])) continue;
    for (size_t at = block; at < end; ++at) {
      const ByteView header = bytes.subspan(at, header_bytes);
      if (header[0] == sync_word[0] && starts_with_sync(header) && has_right_check(header)) return at;
    }
  }
  return std::nullopt;
}

RecordHeader parse_record_header(ByteView bytes, uint64_t position) {
  if (!starts_with_sync(bytes)) refuse(position, "the header is damaged: it has no sync word");
  if (bytes.size() < header_bytes) refuse(position + bytes.size(), "the file is cut short, inside a header");
  // The check comes first, so that damage is not taken for a newer version.
  if (!has_right_check(bytes)) refuse(position, "the header is damaged: its checksum does not match");

  Cursor in{bytes, position};
  in.bytes(sync_word.size(), "the sync word");
  if (const auto found = in.little_endian<uint8_t>("the version"); found != version) {
    fail(ErrorCode::unsupported, "offset {}: format version {} needs a newer streak", position, found);
  }
  const auto type = in.little_endian<uint8_t>("the record type");
  if (type == end_type) return parse_end(in);
  if (type == index_type) return parse_index(in);
  if (type == attributes_type) return parse_attributes(in, position);
  if (type > static_cast<uint8_t>(codec::last_coding))
    fail(ErrorCode::unsupported, "offset {}: frame coding {} needs a newer streak", position, type);
  return parse_frame(in, static_cast<Coding>(type), position);
}

void hide_record_headers(PackedFrame& frame, codec::Payload& hidden) {
  // Only data made for the purpose shows a header under every key. It keeps the last, and still decodes.
  while (find_record_header(frame.payload) && frame.header.xor_key < UINT8_MAX) {
    const uint8_t old_key = frame.header.xor_key++;
    hidden.resize(frame.payload.size());
    apply_xor_key(old_key ^ frame.header.xor_key, frame.payload, hidden);
    frame.payload = hidden;
  }
}

void remove_xor_key(PackedFrame& frame, std::span<std::byte> buffer) {
  if (frame.header.xor_key == 0) return;
  apply_xor_key(std::exchange(frame.header.xor_key, 0), frame.payload, buffer);
  frame.payload = buffer.first(frame.payload.size());
}

}  // namespace streak::container
