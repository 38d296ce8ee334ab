// The 48-byte headers that begin the records of a .strk stream. man/streak.5.md is their specification.
#pragma once

#include <array>
#include <optional>
#include <string_view>
#include <variant>

#include "frame/frame.hpp"

namespace streak::strk {

inline constexpr size_t header_bytes = 48;
inline constexpr size_t max_payload_bytes = max_frame_bytes + 1 * MiB;

using HeaderBytes = std::array<std::byte, header_bytes>;

// Record types 0 and 1 are the end and the index.
enum class Coding : uint8_t { fill = 2, stored, sparse, runs, differences, rows, mixed };

constexpr bool lists_runs(Coding coding) { return coding >= Coding::runs; }
// Whether it works from the row above, and so has a stride.
constexpr bool predicts(Coding coding) { return coding == Coding::rows || coding == Coding::mixed; }

std::string_view name_of(Coding coding);

struct FrameHeader {
  Coding coding = Coding::stored;
  Layout layout;
  uint64_t offset = 0;  // In the stream's plain bytes.
  uint64_t size = 0;
  uint32_t payload_size = 0;
  uint32_t runs = 0;
  uint32_t stride = 0;
  uint8_t mask = 0;  // Each byte of the payload is XORed with it.
  uint64_t content_check = 0;

  uint64_t plain_end() const { return offset + size; }
  size_t items() const { return (size - layout.phase) / layout.width; }
};

struct PackedFrame {
  FrameHeader header;
  ByteView payload;
};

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

using Header = std::variant<FrameHeader, IndexHeader, EndHeader>;

HeaderBytes to_bytes(const FrameHeader& header);
HeaderBytes to_bytes(const IndexHeader& header);
HeaderBytes to_bytes(const EndHeader& header);

// True also for a part of the sync word, when that is all there is.
bool starts_with_sync(ByteView bytes);

// Where the first sync word lies that starts a header with the right check.
std::optional<size_t> find_header(ByteView bytes);

// Refuses a header that is damaged, unknown or outside the limits. `position` is its offset in the file.
Header parse_header(ByteView bytes, uint64_t position);

}  // namespace streak::strk
