// What kind of data a frame's runs are, for the host and a GPU alike. That decides which codings are tried.
#pragma once

#include <cstddef>
#include <cstdint>

namespace streak::codec {

enum class FrameClass : uint8_t {
  noise,     // Most runs are one item long.
  enlarged,  // Noise in which each item is repeated a few times: enlarged pictures, and grey pixels as bytes.
  labels,    // Each row predicts much of the next. Only such a frame is packed on a GPU at the default level.
  other,     // Series, traces, and whatever has no sure stride.
};

struct LengthCounts {
  // A run counts as `regular` if it is short, and as long as the run before last.
  static constexpr bool is_regular(uint32_t length, uint32_t before_last) {
    return length == before_last && length <= 16;
  }

  size_t runs = 0;
  size_t single = 0;  // Those of one item.
  size_t regular = 0;
};

constexpr FrameClass classify(const LengthCounts& counts, bool has_sure_stride) {
  if (2 * counts.single > counts.runs) return FrameClass::noise;
  // A smooth slope has regular runs too, but with single items among them.
  if (5 * counts.regular > 2 * counts.runs && 16 * counts.single < counts.runs) return FrameClass::enlarged;
  return has_sure_stride ? FrameClass::labels : FrameClass::other;
}

}  // namespace streak::codec
