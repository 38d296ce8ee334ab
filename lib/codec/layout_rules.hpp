// How the width and the phase are detected from samples, on the host and on a GPU alike. Each does its own counting.
//
// A sample is one or more blocks, and the `max_width` bytes before them to compare with.
#pragma once

#include "codec/level.hpp"
#include "runs/frame.hpp"
#include "runs/items.hpp"
#include "support/thread_group.hpp"

namespace streak::codec {

inline constexpr size_t max_samples = 32;
inline constexpr size_t sample_blocks = 8;
inline constexpr size_t max_sampled_blocks = max_samples * sample_blocks;

struct Guess {
  Layout layout;
  bool dense = false;  // So clearly that no engine need look for runs.
  bool sure = true;    // False if the samples met few run boundaries: then refine it.
};

// The first samples lie at fixed places. A small frame is one sample.
class SamplePlaces {
 public:
  explicit constexpr SamplePlaces(size_t frame_size)
      : usable_{frame_size - min_of(frame_size, max_width)}, spacing_{usable_ / max_samples} {}

  constexpr size_t samples() const { return is_one_sample() ? min_of(blocks_each(), 1) : max_samples; }
  constexpr size_t blocks_each() const { return is_one_sample() ? usable_ / block_bytes : sample_blocks; }
  // Of a sample's first block.
  constexpr size_t start(size_t sample) const {
    if (is_one_sample()) return max_width;
    // Uneven, or the samples of a raster could all fall in one column.
    return max_width + sample * spacing_ + (sample * sample * 0x9E3779B1U >> 8) % (spacing_ - sample_bytes);
  }

 private:
  static constexpr size_t sample_bytes = sample_blocks * block_bytes;

  constexpr bool is_one_sample() const { return spacing_ <= sample_bytes; }

  size_t usable_;
  size_t spacing_;
};

// To refine a guess, a block is sampled around the end of every n-th run, except the last.
inline constexpr size_t fewest_runs_to_refine = 3;
constexpr size_t runs_per_boundary_sample(size_t runs) { return runs / max_samples + 1; }
constexpr size_t block_around(size_t boundary, size_t frame_size) {
  constexpr size_t half = block_bytes / 2;
  return min_of(max_of(boundary, max_width + half), frame_size - half) - half;
}

// Of the multiples of `unit`, a wider one has to be clearly better. `changes(width, enough)` counts the bytes that
// differ from the one `width` before, and may stop at `enough`. Only at the items' width, or a multiple, has a run
// none.
template <class CountChanges>
STREAK_HOST_DEVICE size_t choose_width(size_t unit, const CountChanges& changes) {
  size_t best = unit;
  size_t fewest = changes(unit, SIZE_MAX);
  for (size_t width = 2 * unit; width <= max_width && fewest > 4; width += unit) {
    const size_t bound = fewest - fewest / 8 - 4;
    if (const size_t changed = changes(width, bound); changed < bound) {
      best = width;
      fewest = changed;
    }
  }
  return best;
}

// Grey pixels on white, with an alpha that never changes, have fewer changes as bytes. But as pixels they have fewer
// runs. `changes_by_byte` counts, for each byte of four, how often it differs from the one four before.
constexpr bool has_constant_alpha(const std::array<uint32_t, 4>& changes_by_byte) {
  constexpr uint32_t min_changes = 16;
  uint32_t constant = 0;
  uint32_t changing = 0;
  for (const uint32_t changes : changes_by_byte) {
    constant += changes == 0 ? 1 : 0;
    changing += changes >= min_changes ? 1 : 0;
  }
  return constant == 1 && changing == 3;
}

// Whether each byte is 0 or 255.
constexpr bool is_black_and_white(uint64_t bytes) { return ((bytes ^ bytes >> 1) & 0x7F7F7F7F7F7F7F7F) == 0; }

// Black and white RGB pixels have the same runs as their bytes, which change only at every third. As pixels their
// edges move in smaller steps. That pays unless many runs are one pixel long.
struct PixelCounts {
  // Of a block that starts at `start` in the frame, whose bytes differ from the one before where `changed` is set.
  static constexpr uint32_t kinds = 4;
  static constexpr uint64_t counted(uint32_t kind, uint32_t start, uint64_t changed) {
    return changed & (kind < 3 ? uint64_t{0x9249249249249249} << (kind + 3 - start % 3) % 3 : changed >> 3);
  }

  constexpr bool suit_pixels() const {
    constexpr uint32_t min_changes = 24;
    const uint32_t changes = of[0] + of[1] + of[2];
    return changes >= min_changes && max_of(max_of(of[0], of[1]), of[2]) >= changes - changes / 16 &&
           3 * of[3] < changes;
  }

  std::array<uint32_t, kinds> of;  // The changes at each byte of three; and the runs of three bytes.
};

// Of a block that starts at `start` in the frame: one byte of every four.
constexpr uint64_t every_fourth(uint32_t start, uint32_t byte) {
  return uint64_t{0x1111111111111111} << (byte - start) % 4;
}

// The item ends by which a block's boundaries are counted, if an item starts `shift` bytes into it.
constexpr uint64_t counted_ends(size_t width, size_t shift) { return item_ends(width, shift) | uint64_t{1} << 63; }

// Items that are cut in the wrong place change twice at a boundary. They are expected to line up with the start of the
// stream, in which the frame lies at `offset`.
constexpr size_t choose_phase(size_t width, uint64_t offset, const uint32_t* boundaries_by_phase) {
  size_t best = (width - offset % width) % width;  // NOLINT(clang-analyzer-core.DivideZero): no width is 0.
  for (size_t phase = 0; phase < width; ++phase) {
    if (boundaries_by_phase[phase] + 1 < boundaries_by_phase[best] - boundaries_by_phase[best] / 32) best = phase;
  }
  return best;
}

struct SampleCounts {
  Layout layout;
  size_t boundaries = 0;
  size_t changed_bytes = 0;  // From the byte an item before.
  size_t blocks = 0;
  size_t mixed_blocks = 0;  // Those that are not one byte over and over.
};

constexpr Guess guess_without_samples(size_t frame_size, size_t given_width) {
  return {.layout = {.width = given_width != 0 && given_width <= frame_size ? given_width : 1}};
}

constexpr Guess guess_from(const SampleCounts& counts, const Level& level) {
  constexpr size_t boundaries_to_be_sure = 32;
  const size_t capacity = run_capacity(counts.blocks * block_bytes, counts.layout.width);
  const size_t mixed_items = counts.mixed_blocks * block_bytes / counts.layout.width;
  // At the fast levels, much noise between long runs goes to the sparse coding without a search.
  const bool noisy = 3 * counts.boundaries > capacity && 3 * counts.boundaries > 2 * mixed_items;
  const bool has_many_runs =
      2 * counts.boundaries > 3 * capacity || (noisy && level.codings.has(Coding::sparse) && !level.is_thorough);
  // Where nearly every byte changes, so does nearly every bit.
  const bool has_many_planes = 8 * counts.changed_bytes > 7 * counts.blocks * block_bytes;
  return {.layout = counts.layout,
          .dense = level.bitpacks() ? has_many_planes : has_many_runs,
          .sure = counts.boundaries >= boundaries_to_be_sure};
}

}  // namespace streak::codec
