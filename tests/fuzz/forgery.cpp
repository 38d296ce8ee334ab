#include "fuzz/forgery.hpp"

#include <cstring>

#include "format/strk/checksum.hpp"
#include "format/strk/ledger.hpp"
#include "format/strk/unpack.hpp"

namespace streak::fuzz {
namespace {

using strk::header_bytes;

void mend_header_check(std::span<std::byte> header) {
  const auto check = static_cast<uint32_t>(strk::checksum(header.first(header_bytes - sizeof(uint32_t))));
  std::memcpy(&header[header_bytes - sizeof check], &check, sizeof check);
}

// Takes it off the front of `input`.
std::optional<strk::PackedFrame> take_frame(ByteView& input) try {
  static Buffer room;
  static strk::UnpackingTools tools;
  if (input.size() < header_bytes) return std::nullopt;
  strk::HeaderBytes bytes;
  std::ranges::copy(input.first(header_bytes), bytes.begin());
  mend_header_check(bytes);
  const strk::Header parsed = strk::parse_header(bytes, 0);
  const auto* header = std::get_if<strk::FrameHeader>(&parsed);
  if (!header) return std::nullopt;
  // Large frames are slow, so only some inputs may have them.
  if (header->coding != strk::Coding::fill && header->size > most_output && input.size() % 64 != 0) return std::nullopt;

  strk::PackedFrame frame{*header, input.subspan(header_bytes)};
  frame.payload = frame.payload.first(std::min<size_t>(header->payload_size, frame.payload.size()));
  input = input.subspan(header_bytes + frame.payload.size());
  frame.header.payload_size = static_cast<uint32_t>(frame.payload.size());
  strk::parse_header(to_bytes(frame.header), 0);
  frame.header.content_check = strk::unpack_unchecked(frame, 0, room, tools).content_check;
  return frame;
} catch (const Error&) {
  return std::nullopt;
}

}  // namespace

Data with_checks_mended(ByteView input) {
  constexpr uint64_t small_frame = 1 * KiB;
  const bool wants_index = input.size() % 4 == 1;
  Data file;
  strk::Ledger ledger;
  while (auto frame = take_frame(input)) {
    strk::FrameHeader& header = frame->header;
    for (int copies = wants_index && header.size <= small_frame ? 19 : 1; copies > 0; --copies) {
      header.offset = ledger.totals().plain_size;
      ledger.add(header);
      std::ranges::copy(to_bytes(header), std::back_inserter(file));
      std::ranges::copy(frame->payload, std::back_inserter(file));
    }
  }
  std::ranges::copy(ledger.trailer(), std::back_inserter(file));
  return file;
}

Data with_trailer_forged(Data stream, std::span<const std::byte, 2> choice) {
  const std::span end = std::span{stream}.last(header_bytes);
  const size_t index_size = std::get<strk::EndHeader>(strk::parse_header(end, 0)).index_size;
  const std::span trailer = std::span{stream}.last(index_size > 0 ? 2 * header_bytes + index_size : header_bytes);
  trailer[std::to_integer<size_t>(choice[0]) % trailer.size()] ^= choice[1];
  mend_header_check(end);
  if (index_size > 0) {
    constexpr size_t content_check_at = 36;
    const uint64_t check = strk::checksum(trailer.subspan(header_bytes, index_size));
    std::memcpy(&trailer[content_check_at], &check, sizeof check);
    mend_header_check(trailer);
  }
  return stream;
}

}  // namespace streak::fuzz
