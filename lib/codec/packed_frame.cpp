#include "codec/packed_frame.hpp"

#include "support/error.hpp"

namespace streak::codec {
namespace {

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
    case Coding::linked:
    case Coding::bitpacked:
      return frame.runs > 0 && frame.layout.phase + uint64_t{frame.runs} * frame.layout.width <= frame.size;
  }
  return false;
}

}  // namespace

std::string_view name_of(Coding coding) {
  constexpr std::array names{"fill", "stored", "sparse", "runs", "differences", "rows", "mixed", "linked", "bitpacked"};
  return names.at(static_cast<size_t>(coding) - static_cast<size_t>(Coding::fill));
}

uint64_t plain_size(const AnyFrame& frame) {
  const auto* packed = std::get_if<PackedFrame>(&frame);
  return packed ? packed->header.size : streak::plain_size(std::get<Frame>(frame));
}

bool has_runs(const AnyFrame& frame) {
  const auto* packed = std::get_if<PackedFrame>(&frame);
  return packed ? lists_runs(packed->header.coding) : std::holds_alternative<Runs>(std::get<Frame>(frame));
}

void check_header(const FrameHeader& frame, uint64_t position) {
  const auto [width, phase] = frame.layout;
  if (width < 1 || width > max_width) refuse(position, "width {} is not from 1 to {}", width, max_width);
  if (phase >= width) refuse(position, "phase {} is not below the width, {}", phase, width);
  const uint64_t largest = frame.coding == Coding::fill ? max_plain_bytes : max_frame_size;
  if (frame.size < 1 || frame.size > largest) {
    refuse(position, "frame size {} is not from 1 to {}", frame.size, largest);
  }
  if (frame.payload_size > max_payload_bytes) {
    refuse(position, "payload size {} is over the limit of {}", frame.payload_size, max_payload_bytes);
  }
  if (frame.runs > run_capacity(max_frame_size, width)) {
    refuse(position, "{} runs are over the limit of {}", frame.runs, run_capacity(max_frame_size, width));
  }
  if (frame.stride > max_stride) refuse(position, "stride {} is over the limit of {}", frame.stride, max_stride);
  if (!fields_suit_coding(frame)) refuse(position, "the sizes do not suit a {} frame", name_of(frame.coding));
}

}  // namespace streak::codec
