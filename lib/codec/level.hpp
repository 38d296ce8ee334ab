// What each level tries. A decoder knows nothing of levels.
#pragma once

#include <array>

#include "codec/packed_frame.hpp"
#include "support/thread_group.hpp"

namespace streak::codec {

// A set of codings.
class Codings {
 public:
  constexpr Codings(std::initializer_list<Coding> codings) { add(codings); }

  constexpr bool has(Coding coding) const { return (bits_ >> static_cast<uint32_t>(coding) & 1) != 0; }
  constexpr Codings with(std::initializer_list<Coding> more) const {
    Codings all = *this;
    all.add(more);
    return all;
  }

 private:
  constexpr void add(std::initializer_list<Coding> codings) {
    for (const Coding coding : codings) bits_ |= 1U << static_cast<uint32_t>(coding);
  }

  uint32_t bits_ = 0;
};

struct Level {
  size_t frame_size;
  Codings codings;  // Beside `fill` and `stored`.
  int zstd = 0;
  // Whether it looks for a better coding even after a good `linked` payload, and for runs even in much noise.
  bool is_thorough = false;
  size_t sample_runs = 8 * KiB;  // How many runs are packed on trial, to choose a coding for all.

  constexpr bool bitpacks() const { return codings.has(Coding::bitpacked); }
  constexpr bool predicts() const { return codings.has(Coding::linked); }
  // Whether a GPU can pack frames, and does not only find their runs.
  constexpr bool packs_on_gpu() const { return bitpacks() || (predicts() && !is_thorough); }
  // A frame with more is dense. Bit-packing still gains from shorter runs, so its list may take thrice the frame's
  // memory.
  constexpr size_t most_runs(size_t plain_size, size_t width) const {
    return run_capacity(bitpacks() ? min_of(3 * plain_size, max_frame_size) : plain_size, width);
  }
};

inline constexpr auto levels = [] {
  using enum Coding;
  constexpr Codings plain{sparse, runs};
  constexpr Codings predicted = plain.with({differences, rows, linked});
  constexpr Codings all = predicted.with({mixed});
  return std::array{
      Level{4 * MiB, {bitpacked}},
      Level{4 * MiB, plain, 1},
      Level{4 * MiB, predicted, 3},
      Level{8 * MiB, predicted, 3, true, 64 * KiB},
      Level{16 * MiB, predicted, 7, true, 64 * KiB},
      Level{16 * MiB, predicted, 12, true, 64 * KiB},
      Level{8 * MiB, all, 12, true, 64 * KiB},
      Level{16 * MiB, all, 15, true, 64 * KiB},
      Level{32 * MiB, all, 17, true, 64 * KiB},
      Level{64 * MiB, all, 19, true, 64 * KiB},
  };
}();

// For frames that go to another format as runs, and are not packed.
inline constexpr Level unpacked_level{default_frame_size, {}};

static_assert(levels.size() == max_level + 1 && levels[2].frame_size == default_frame_size);

}  // namespace streak::codec
