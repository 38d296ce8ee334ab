// A frame as a .strk file holds it. man/streak.5.md is the specification.
#pragma once

#include <string_view>
#include <vector>

#include "runs/frame.hpp"

namespace streak::codec {

inline constexpr size_t header_bytes = 48;
inline constexpr size_t max_payload_bytes = max_frame_size + 1 * MiB;

// Each header starts with it.
inline constexpr uint32_t sync_word = 0x4B5254D3;

using Payload = std::vector<std::byte>;

// Record types 0 and 1 are the end and the index.
enum class Coding : uint8_t { fill = 2, stored, sparse, runs, differences, rows, mixed, linked, bitpacked };

constexpr bool lists_runs(Coding coding) { return coding >= Coding::runs; }
// Whether it works from the row above, and so has a stride.
constexpr bool predicts(Coding coding) { return coding >= Coding::rows && coding <= Coding::linked; }
constexpr bool unpacks_on_gpu(Coding coding) { return coding == Coding::stored || coding >= Coding::linked; }

inline constexpr Coding last_coding = Coding::bitpacked;
std::string_view name_of(Coding coding);

struct FrameHeader {
  Coding coding = Coding::stored;
  Layout layout;
  uint64_t offset = 0;  // In the stream's plain bytes.
  uint64_t size = 0;
  uint32_t payload_size = 0;
  uint32_t runs = 0;
  uint32_t stride = 0;
  uint8_t xor_key = 0;  // Each byte of the payload is XORed with it.
  uint64_t content_check = 0;

  uint64_t plain_end() const { return offset + size; }
  constexpr size_t items() const { return (size - layout.phase) / layout.width; }
};

struct PackedFrame {
  FrameHeader header;
  ByteView payload;
  uint64_t position = 0;  // Of the header in its file, for messages.
};

// A frame on either side of its coding.
using AnyFrame = std::variant<Frame, PackedFrame>;

uint64_t plain_size(const AnyFrame& frame);
// Whether it is, or unpacks to, `Runs`.
bool has_runs(const AnyFrame& frame);

// Refuses a header that is outside the limits, or does not suit its coding.
void check_header(const FrameHeader& frame, uint64_t position);

}  // namespace streak::codec
