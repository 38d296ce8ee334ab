#include "fuzz/forgery.hpp"

#include <cstring>

#include "codec/checksum.hpp"
#include "codec/frame_codec.hpp"
#include "container/index.hpp"

namespace streak::fuzz {
namespace {

using codec::header_bytes;

void mend_header_check(std::span<std::byte> header) {
  const auto check = static_cast<uint32_t>(codec::checksum(header.first(header_bytes - sizeof(uint32_t))));
  std::memcpy(&header[header_bytes - sizeof check], &check, sizeof check);
}

std::optional<uint64_t> true_check(codec::PackedFrame frame) try {
  static Buffer buffer;
  static codec::Workspace workspace;
  Data payload(frame.payload.size());
  container::remove_xor_key(frame, payload);
  return unpack_unchecked(frame, buffer, workspace).content_check;
} catch (const Error&) {
  return std::nullopt;
}

}  // namespace

std::optional<codec::PackedFrame> take_frame(ByteView& input) try {
  if (input.size() < header_bytes) return std::nullopt;
  container::HeaderBytes bytes;
  std::ranges::copy(input.first(header_bytes), bytes.begin());
  mend_header_check(bytes);
  const container::RecordHeader parsed = container::parse_record_header(bytes, 0);
  const auto* header = std::get_if<codec::FrameHeader>(&parsed);
  if (!header) return std::nullopt;
  // Large frames are slow, so only some inputs may have them.
  if (header->coding != codec::Coding::fill && header->size > most_output && input.size() % 64 != 0)
    return std::nullopt;

  codec::PackedFrame frame{*header, input.subspan(header_bytes)};
  frame.payload = frame.payload.first(std::min<size_t>(header->payload_size, frame.payload.size()));
  input = input.subspan(header_bytes + frame.payload.size());
  frame.header.payload_size = static_cast<uint32_t>(frame.payload.size());
  container::parse_record_header(container::to_bytes(frame.header), 0);
  return frame;
} catch (const Error&) {
  return std::nullopt;
}

Data with_checks_mended(ByteView input) {
  constexpr uint64_t small_frame = 1 * KiB;
  const bool wants_index = input.size() % 4 == 1;
  Data file;
  container::IndexBuilder builder;
  while (auto frame = take_frame(input)) {
    const auto check = true_check(*frame);
    if (!check) break;
    codec::FrameHeader& header = frame->header;
    header.content_check = *check;
    for (int copies = wants_index && header.size <= small_frame ? 19 : 1; copies > 0; --copies) {
      header.offset = builder.totals().plain_size;
      builder.add(header);
      std::ranges::copy(container::to_bytes(header), std::back_inserter(file));
      std::ranges::copy(frame->payload, std::back_inserter(file));
    }
  }
  const container::Trailer trailer = builder.trailer();
  for (const ByteView part : trailer.parts()) std::ranges::copy(part, std::back_inserter(file));
  return file;
}

Data with_trailer_forged(Data stream, std::span<const std::byte, 2> choice) {
  const std::span end = std::span{stream}.last(header_bytes);
  const size_t index_size = std::get<container::EndHeader>(container::parse_record_header(end, 0)).index_size;
  const std::span trailer = std::span{stream}.last(index_size > 0 ? 2 * header_bytes + index_size : header_bytes);
  trailer[std::to_integer<size_t>(choice[0]) % trailer.size()] ^= choice[1];
  mend_header_check(end);
  if (index_size > 0) {
    constexpr size_t content_check_at = 36;
    const uint64_t check = codec::checksum(trailer.subspan(header_bytes, index_size));
    std::memcpy(&trailer[content_check_at], &check, sizeof check);
    mend_header_check(trailer);
  }
  return stream;
}

}  // namespace streak::fuzz
