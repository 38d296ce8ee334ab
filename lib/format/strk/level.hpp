// What each level tries. A decoder knows nothing of levels.
#pragma once

#include <array>

#include "frame/limits.hpp"

namespace streak::strk {

struct Level {
  size_t grid_bytes;
  int zstd;              // 0: none.
  bool predict = false;  // Rows, and differences.
  bool mix = false;
  size_t sample_runs = 8 * KiB;  // How many runs are packed on trial, to choose a coding for far more.

  // Whether there is time to pack a frame twice, where the faster levels go by signs.
  constexpr bool unhurried() const { return zstd > 1; }
};

inline constexpr std::array levels{
    Level{.grid_bytes = 4 * MiB, .zstd = 0},
    Level{.grid_bytes = 4 * MiB, .zstd = 1},
    Level{.grid_bytes = 4 * MiB, .zstd = 1, .predict = true},
    Level{.grid_bytes = 8 * MiB, .zstd = 3, .predict = true, .sample_runs = 64 * KiB},
    Level{.grid_bytes = 16 * MiB, .zstd = 7, .predict = true, .sample_runs = 64 * KiB},
    Level{.grid_bytes = 16 * MiB, .zstd = 12, .predict = true, .sample_runs = 64 * KiB},
    Level{.grid_bytes = 8 * MiB, .zstd = 12, .predict = true, .mix = true, .sample_runs = 128 * KiB},
    Level{.grid_bytes = 16 * MiB, .zstd = 15, .predict = true, .mix = true, .sample_runs = 128 * KiB},
    Level{.grid_bytes = 32 * MiB, .zstd = 17, .predict = true, .mix = true, .sample_runs = 128 * KiB},
    Level{.grid_bytes = 64 * MiB, .zstd = 19, .predict = true, .mix = true, .sample_runs = 128 * KiB},
};

inline constexpr int max_level = levels.size() - 1;

}  // namespace streak::strk
