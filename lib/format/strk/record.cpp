#include "format/strk/record.hpp"

#include "format/appender.hpp"
#include "format/cursor.hpp"
#include "format/strk/checksum.hpp"
#include "frame/wide_vectors.hpp"

namespace streak::strk {
namespace {

using format::Appender;
using format::Cursor;
using format::refuse;

constexpr std::array sync_word{std::byte{0xD3}, std::byte{'T'}, std::byte{'R'}, std::byte{'K'}};
constexpr uint8_t version = 1;
constexpr uint8_t end_type = 0;
constexpr uint8_t index_type = 1;
constexpr auto last_coding = Coding::mixed;
constexpr int stride_bits = 24;
constexpr size_t checked_bytes = header_bytes - sizeof(uint32_t);

uint32_t header_check(ByteView header) { return static_cast<uint32_t>(checksum(header.first(checked_bytes))); }

bool has_right_check(ByteView header) {
  return Cursor{header.subspan(checked_bytes), 0}.little_endian<uint32_t>("the check") == header_check(header);
}

// Without a branch, so that it is vectorised: every payload goes through here.
bool may_hold_sync(const std::byte* bytes, size_t size) {
  uint8_t hits = 0;
  for (size_t i = 0; i < size; ++i)
    hits |= static_cast<uint8_t>(-static_cast<int>(bytes[i] == sync_word[0]) &
                                 -static_cast<int>(bytes[i + 1] == sync_word[1]));
  return hits != 0;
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

void put_reserved(Appender& out, size_t size) {
  for (size_t i = 0; i < size; ++i) out.little_endian(uint8_t{0});
}

void take_reserved(Cursor& in, size_t size) {
  const uint64_t at = in.offset();
  if (!std::ranges::all_of(in.bytes(size, "a reserved field"), [](std::byte byte) { return byte == std::byte{0}; })) {
    refuse(at, "a reserved field is in use: the file needs a newer streak");
  }
}

bool fields_suit_coding(const FrameHeader& frame) {
  if (predicts(frame.coding) != (frame.stride > 0)) return false;
  switch (frame.coding) {
    case Coding::fill:
      return frame.layout.phase == 0 && frame.runs == 1 && frame.payload_size == frame.layout.width;
    case Coding::stored:
      return frame.layout == Layout{} && frame.runs == 0 && frame.payload_size == frame.size;
    case Coding::sparse:
      return frame.layout.phase == 0 && frame.runs <= frame.size;
    case Coding::runs:
    case Coding::differences:
    case Coding::rows:
    case Coding::mixed:
      return frame.runs > 0 && frame.layout.phase + uint64_t{frame.runs} * frame.layout.width <= frame.size;
  }
  return false;
}

void check_limits(const FrameHeader& frame, uint64_t position) {
  const auto [width, phase] = frame.layout;
  if (width < 1 || width > max_width) refuse(position, "width {} is not from 1 to {}", width, max_width);
  if (phase >= width) refuse(position, "phase {} is not below the width, {}", phase, width);
  const uint64_t largest = frame.coding == Coding::fill ? max_plain_bytes : max_frame_bytes;
  if (frame.size < 1 || frame.size > largest) {
    refuse(position, "frame size {} is not from 1 to {}", frame.size, largest);
  }
  if (frame.payload_size > max_payload_bytes) {
    refuse(position, "payload size {} is over the limit of {}", frame.payload_size, max_payload_bytes);
  }
  if (frame.runs > run_capacity(max_frame_bytes, width)) {
    refuse(position, "{} runs are over the limit of {}", frame.runs, run_capacity(max_frame_bytes, width));
  }
  if (frame.stride > max_stride) refuse(position, "stride {} is over the limit of {}", frame.stride, max_stride);
  if (!fields_suit_coding(frame)) refuse(position, "the sizes do not suit a {} frame", name_of(frame.coding));
}

FrameHeader parse_frame(Cursor& in, Coding coding, uint64_t position) {
  FrameHeader frame{.coding = coding};
  frame.layout.width = in.little_endian<uint8_t>("the width");
  frame.layout.phase = in.little_endian<uint8_t>("the phase");
  frame.offset = in.little_endian<uint64_t>("the plain offset");
  frame.size = in.little_endian<uint64_t>("the plain size");
  frame.payload_size = in.little_endian<uint32_t>("the payload size");
  frame.runs = in.little_endian<uint32_t>("the run count");
  const auto stride_and_mask = in.little_endian<uint32_t>("the stride");
  frame.stride = stride_and_mask & ((1U << stride_bits) - 1);
  frame.mask = static_cast<uint8_t>(stride_and_mask >> stride_bits);
  frame.content_check = in.little_endian<uint64_t>("the content check");
  check_limits(frame, position);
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

}  // namespace

std::string_view name_of(Coding coding) {
  constexpr std::array names{"fill", "stored", "sparse", "runs", "differences", "rows", "mixed"};
  return names.at(static_cast<size_t>(coding) - static_cast<size_t>(Coding::fill));
}

HeaderBytes to_bytes(const FrameHeader& header) {
  return make_header(static_cast<uint8_t>(header.coding), [&](Appender& out) {
    out.little_endian(static_cast<uint8_t>(header.layout.width));
    out.little_endian(static_cast<uint8_t>(header.layout.phase));
    out.little_endian(header.offset);
    out.little_endian(header.size);
    out.little_endian(header.payload_size);
    out.little_endian(header.runs);
    out.little_endian(header.stride | uint32_t{header.mask} << stride_bits);
    out.little_endian(header.content_check);
  });
}

HeaderBytes to_bytes(const IndexHeader& header) {
  return make_header(index_type, [&](Appender& out) {
    put_reserved(out, 2);
    out.little_endian(header.spacing);
    put_reserved(out, 8);
    out.little_endian(header.payload_size);
    put_reserved(out, 8);
    out.little_endian(header.content_check);
  });
}

HeaderBytes to_bytes(const EndHeader& header) {
  return make_header(end_type, [&](Appender& out) {
    put_reserved(out, 2);
    out.little_endian(header.plain_size);
    out.little_endian(header.encoded_size);
    out.little_endian(header.listed_size);
    out.little_endian(header.index_size);
    out.little_endian(header.stream_check);
  });
}

bool starts_with_sync(ByteView bytes) {
  const size_t size = std::min(bytes.size(), sync_word.size());
  return std::ranges::equal(bytes.first(size), ByteView{sync_word}.first(size));
}

std::optional<size_t> find_header(ByteView bytes) {
  constexpr size_t block_size = 1 * KiB;
  const size_t starts = bytes.size() - std::min(bytes.size(), header_bytes - 1);
  for (size_t block = 0; block < starts; block += block_size) {
    const size_t end = std::min(block + block_size, starts);
    if (!with_wide_vectors([&] { return may_hold_sync(&bytes[block], end - block); })) continue;
    for (size_t at = block; at < end; ++at) {
      const ByteView header = bytes.subspan(at, header_bytes);
      if (header[0] == sync_word[0] && starts_with_sync(header) && has_right_check(header)) return at;
    }
  }
  return std::nullopt;
}

Header parse_header(ByteView bytes, uint64_t position) {
  if (!starts_with_sync(bytes)) refuse(position, "the header is damaged: it has no sync word");
  if (bytes.size() < header_bytes) refuse(position + bytes.size(), "the file is cut short, inside a header");
  // The check comes first, so that damage is not taken for a newer version.
  if (!has_right_check(bytes)) refuse(position, "the header is damaged: its checksum does not match");

  Cursor in{bytes, position};
  in.bytes(sync_word.size(), "the sync word");
  if (const auto found = in.little_endian<uint8_t>("the version"); found != version) {
    refuse(position, "format version {} needs a newer streak", found);
  }
  const auto type = in.little_endian<uint8_t>("the record type");
  if (type == end_type) return parse_end(in);
  if (type == index_type) return parse_index(in);
  if (type > static_cast<uint8_t>(last_coding)) refuse(position, "frame coding {} needs a newer streak", type);
  return parse_frame(in, static_cast<Coding>(type), position);
}

}  // namespace streak::strk
