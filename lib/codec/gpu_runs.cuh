// Runs as a GPU finds them.
#pragma once

#include "codec/bitpacked/format.hpp"
#include "codec/linked/format.hpp"

namespace streak::codec {

struct WordRuns {
  static constexpr uint32_t margin = 8;

  __device__ uint32_t words() const { return bitpacked::column_count(width); }
  __device__ int32_t end(int32_t run) const { return ends[run]; }
  __device__ uint32_t length(int32_t run) const { return static_cast<uint32_t>(ends[run] - ends[run - 1]); }
  __device__ uint32_t value_byte(uint32_t run, uint32_t byte) const {
    return values[run * words() + byte / 4] >> byte % 4 * 8 & UINT8_MAX;
  }
  // Bytes 0 to 7, or 8 to 15.
  __device__ uint64_t value_half(uint32_t run, uint32_t half) const {
    const auto word = [&](uint32_t at) { return at < words() ? values[run * words() + at] : 0; };
    return uint64_t{word(2 * half + 1)} << 32 | word(2 * half);
  }
  __device__ uint64_t key(uint32_t run) const { return linked::value_key(value_half(run, 0), value_half(run, 1)); }
  __device__ bool alike(int32_t other, int32_t run) const {
    if (other < 0) return false;
    uint32_t differences = 0;
    for (uint32_t at = 0; at < words(); ++at) differences |= values[other * words() + at] ^ values[run * words() + at];
    return differences == 0;
  }

  int32_t* ends;     // In items, after `margin` zeros. One more can be read.
  uint32_t* values;  // Each in whole words, filled up with zeros. Likewise.
  uint32_t width;
  uint32_t count;
};

// The same for values of one word, without branches.
struct NarrowRuns {
  __device__ int32_t end(int32_t run) const { return ends[run]; }
  __device__ uint64_t key(uint32_t run) const { return linked::value_key(values[run], 0); }
  __device__ bool alike(int32_t other, int32_t run) const {
    const bool is_same = values[other] == values[run];
    return is_same && other >= 0;
  }

  const int32_t* ends;
  const uint32_t* values;
};

}  // namespace streak::codec
