// XXH3, 64 bits.
#pragma once

#include <initializer_list>
#include <memory>

#include "codec/packed_frame.hpp"

struct XXH3_state_s;

namespace streak::codec {

uint64_t checksum(ByteView bytes, uint64_t seed = 0);

// The content check of a `stored` or `bitpacked` frame is a weighted sum of the XXH3s of its payload's pieces. The
// first has one piece, and the second so many that a GPU's blocks can share them.
class CheckedPieces {
 public:
  constexpr CheckedPieces(Coding coding, ByteView payload)
      : payload_{payload},
        count_{coding == Coding::bitpacked && payload.size() >= piece_bytes
                   ? static_cast<uint32_t>(payload.size() / piece_bytes)
                   : 1} {}

  constexpr uint32_t count() const { return count_; }
  constexpr ByteView operator[](uint32_t index) const {
    return {payload_.data() + index * piece_bytes,
            index + 1 < count_ ? piece_bytes : payload_.size() - index * piece_bytes};
  }
  static constexpr uint64_t weight(uint32_t index) { return 2 * uint64_t{index} + 1; }

  uint64_t checksum() const;

 private:
  static constexpr size_t piece_bytes = 32 * KiB;

  ByteView payload_;
  uint32_t count_;
};

// XXH3 hashes fewer bytes in other ways, which gpu_checksum.cuh leaves to the host.
inline constexpr size_t least_gpu_checksum_bytes = 241;

// Keeps XXH3's state from call to call.
class Hasher {
 public:
  // Of the parts, joined.
  uint64_t checksum(std::initializer_list<ByteView> parts);
  // It costs time by the run, not by the item, and is the same in every coding of the runs.
  uint64_t checksum(const Runs& runs) {
    return checksum({runs.head, runs.tail, runs.list.values, std::as_bytes(runs.list.lengths)});
  }

 private:
  struct Free {
    void operator()(XXH3_state_s* state) const noexcept;
  };

  std::unique_ptr<XXH3_state_s, Free> state_;
};

}  // namespace streak::codec
