// What each level tries. A decoder knows nothing of levels.
#pragma once

#include <array>

#include "codec/frame.hpp"
#include "support/thread_group.hpp"

namespace streak::codec {

struct Level {
  size_t frame_size;
  int zstd;              // 0: none.
  bool predict = false;  // Rows, and differences.
  bool mix = false;
  bool bitpack = false;
  size_t sample_runs = 8 * KiB;  // How many runs are packed on trial, to choose a coding for far more.

  // A frame with more is dense. Bit-packing still gains where each item is a run.
  constexpr size_t most_runs(size_t plain_size, size_t width) const {
    return bitpack ? min_of(plain_size / width + 1, run_capacity(max_frame_size, width))
                   : run_capacity(plain_size, width);
  }
  // Whether there is time to pack a frame twice, where the faster levels go by signs.
  constexpr bool exhaustive() const { return zstd > 1; }
  // For data without runs. People compare the default level with plain zstd there.
  constexpr int zstd_for_noise() const { return predict && zstd < 3 ? 3 : zstd; }
  // The levels that mix leave `linked` out, so that every release can read them.
  constexpr bool links() const { return predict && !mix; }
  // Whether a good `linked` payload is all that is tried, so that a GPU can finish the frame.
  constexpr bool links_only() const { return links() && !exhaustive(); }
  constexpr bool finishes_on_gpu() const { return bitpack || links_only(); }
};

inline constexpr std::array levels{
    Level{.frame_size = 4 * MiB, .zstd = 0, .bitpack = true},
    Level{.frame_size = 4 * MiB, .zstd = 1},
    Level{.frame_size = 4 * MiB, .zstd = 1, .predict = true},
    Level{.frame_size = 8 * MiB, .zstd = 3, .predict = true, .sample_runs = 64 * KiB},
    Level{.frame_size = 16 * MiB, .zstd = 7, .predict = true, .sample_runs = 64 * KiB},
    Level{.frame_size = 16 * MiB, .zstd = 12, .predict = true, .sample_runs = 64 * KiB},
    Level{.frame_size = 8 * MiB, .zstd = 12, .predict = true, .mix = true, .sample_runs = 128 * KiB},
    Level{.frame_size = 16 * MiB, .zstd = 15, .predict = true, .mix = true, .sample_runs = 128 * KiB},
    Level{.frame_size = 32 * MiB, .zstd = 17, .predict = true, .mix = true, .sample_runs = 128 * KiB},
    Level{.frame_size = 64 * MiB, .zstd = 19, .predict = true, .mix = true, .sample_runs = 128 * KiB},
};

// For frames that go to another format as runs, and are not packed.
inline constexpr Level unpacked_level{.frame_size = default_frame_size, .zstd = 0};

static_assert(levels.size() == max_level + 1 && levels[2].frame_size == default_frame_size);

}  // namespace streak::codec
