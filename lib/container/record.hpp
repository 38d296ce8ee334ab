// The 48-byte headers that begin the records of a .strk stream. man/streak.5.md is their specification.
#pragma once

#include <array>
#include <optional>
#include <variant>

#include "codec/packed_frame.hpp"

namespace streak::container {

using codec::FrameHeader;
using codec::header_bytes;
using codec::PackedFrame;

using HeaderBytes = std::array<std::byte, header_bytes>;

struct IndexHeader {
  uint64_t spacing = 0;  // Frames from one entry to the next.
  uint32_t payload_size = 0;
  uint64_t content_check = 0;
};

struct EndHeader {
  uint64_t plain_size = 0;
  uint64_t encoded_size = 0;  // Of the stream, with this record.
  uint64_t listed_size = 0;   // The plain bytes of the frames that list runs: an engine's work.
  uint32_t index_size = 0;    // The index record's payload; 0 if there is none.
  uint64_t stream_check = 0;
};

struct AttributesHeader {
  uint32_t size = 0;  // Unpacked. If the payload is smaller, it is a zstd frame.
  uint32_t payload_size = 0;
  uint8_t xor_key = 0;
  uint64_t content_check = 0;
};

using RecordHeader = std::variant<FrameHeader, IndexHeader, EndHeader, AttributesHeader>;

HeaderBytes to_bytes(const FrameHeader& header);
HeaderBytes to_bytes(const IndexHeader& header);
HeaderBytes to_bytes(const EndHeader& header);
HeaderBytes to_bytes(const AttributesHeader& header);

// True also for a part of the sync word, when that is all there is.
bool starts_with_sync(ByteView bytes);

// Whether a header says that it is of attributes. It may be damaged.
bool starts_attributes(ByteView bytes);

// Where the first sync word lies that starts a header with the right check.
std::optional<size_t> find_record_header(ByteView bytes);

// Refuses a header that is damaged, unknown or outside the limits. `position` is its offset in the file.
RecordHeader parse_record_header(ByteView bytes, uint64_t position);

// No payload may show a record's header, as a .strk file inside the data would. So after damage, any header that can be
// found is the file's own. A payload that needs an XOR key for that moves to `hidden`, where it may lie already.
void hide_record_headers(PackedFrame& frame, codec::Payload& hidden);
// Undoes that. Its payload then moves to `buffer`, where it may lie already.
void remove_xor_key(PackedFrame& frame, std::span<std::byte> buffer);

}  // namespace streak::container
