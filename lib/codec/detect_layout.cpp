#include "codec/detect_layout.hpp"

#include "support/simd.hpp"

namespace streak::codec {
namespace {

// Of a block and the `max_width` bytes before it. A call of memcmp would take longer.
bool is_one_byte_repeated(const std::byte* bytes) {
  const uint64_t repeated = std::to_integer<uint64_t>(bytes[0]) * (UINT64_MAX / UINT8_MAX);
  uint64_t differences = 0;
  for (size_t at = 0; at < max_width + block_bytes; at += sizeof(uint64_t))
    differences |= load_word(bytes + at) ^ repeated;
  return differences == 0;
}

// Blocks of a frame, each with the `max_width` bytes before it to be compared with.
class Samples {
 public:
  explicit Samples(SampleSource& source) : source_{&source} {}

  void take(size_t start, size_t blocks) {
    const size_t size = max_width + blocks * block_bytes;
    const ByteView sample = source_->read(start - max_width, std::span{buffer_}.subspan(used_, size));
    used_ += size;
    blocks_seen_ += blocks;
    for (size_t at = 0; at < blocks * block_bytes; at += block_bytes) {
      // Most blocks of run-heavy data are one byte over and over, and say nothing.
      if (is_one_byte_repeated(&sample[at])) continue;
      starts_[count_] = static_cast<uint32_t>(start + at);
      blocks_[count_++] = &sample[max_width + at];
    }
  }

  size_t best_width(size_t unit) {
    const size_t best = choose_width(unit, [this](size_t width, size_t enough) { return find_changes(width, enough); });
    if (best > 1) return best;
    const auto by_byte = [](uint32_t byte, uint32_t start, uint64_t changed) {
      return changed & every_fourth(start, byte);
    };
    if (has_constant_alpha(count_changes(4, by_byte))) return 4;
    return are_black_and_white() && PixelCounts{count_changes(1, PixelCounts::counted)}.suit_pixels() ? 3 : 1;
  }

  // NOLINTBEGIN(clang-analyzer-core.DivideZero): no width is 0.
  SampleCounts best_phase(size_t width) {
    std::array<uint64_t, 2 * max_width> ends{};  // By the first item's start in the block, twice over.
    for (size_t shift = 0; shift < width; ++shift) {
      ends[shift] = ends[width + shift] = counted_ends(width, shift);
    }
    std::array<uint32_t, max_sampled_blocks> shifts;  // Under phase 0.
    for (size_t block = 0; block < count_; ++block) {
      shifts[block] = static_cast<uint32_t>(width) - starts_[block] % static_cast<uint32_t>(width);
    }
    const size_t changed_bytes = find_changes(width);
    std::array<uint32_t, max_width> boundaries{};
    for (size_t phase = 0; phase < width; ++phase) {
      std::array<uint64_t, max_sampled_blocks> heads;
      for (size_t block = 0; block < count_; ++block) {
        heads[block] = changed_items(changes_[block], ends[shifts[block] + phase]);
      }
      boundaries[phase] = static_cast<uint32_t>(count_bits(std::span{heads}.first(count_)));
    }
    const size_t phase = choose_phase(width, source_->offset, boundaries.data());
    return {.layout = {.width = width, .phase = phase},
            .boundaries = boundaries[phase],
            .changed_bytes = changed_bytes,
            .blocks = blocks_seen_,
            .mixed_blocks = count_};
  }
  // NOLINTEND(clang-analyzer-core.DivideZero)

 private:
  size_t find_changes(size_t width, size_t enough = SIZE_MAX) {
    return difference_masks(std::span{blocks_}.first(count_), width, changes_, enough);
  }

  bool are_black_and_white() const {
    return std::ranges::all_of(std::span{blocks_}.first(count_), [](const std::byte* block) {
      bool holds = true;
      for (size_t at = 0; at < block_bytes; at += sizeof(uint64_t)) holds &= is_black_and_white(load_word(block + at));
      return holds;
    });
  }

  // Of four kinds, each of which `counted(kind, start, changed)` picks from a block's.
  template <class Counted>
  std::array<uint32_t, 4> count_changes(size_t width, const Counted& counted) {
    find_changes(width);
    std::array<uint32_t, 4> counts{};
    for (uint32_t kind = 0; kind < counts.size(); ++kind) {
      std::array<uint64_t, max_sampled_blocks> own;
      for (size_t block = 0; block < count_; ++block) own[block] = counted(kind, starts_[block], changes_[block]);
      counts[kind] = static_cast<uint32_t>(count_bits(std::span{own}.first(count_)));
    }
    return counts;
  }

  SampleSource* source_;
  std::array<std::byte, max_samples*(max_width + sample_blocks * block_bytes)> buffer_;
  std::array<const std::byte*, max_sampled_blocks> blocks_;
  std::array<uint32_t, max_sampled_blocks> starts_;  // In the frame.
  std::array<uint64_t, max_sampled_blocks> changes_;
  size_t used_ = 0;
  size_t count_ = 0;
  size_t blocks_seen_ = 0;
};

}  // namespace

Guess guess_layout(SampleSource& source, size_t given_width, const Level& level) {
  const SamplePlaces places{source.size};
  if (places.samples() == 0) return guess_without_samples(source.size, given_width);
  Samples samples{source};
  for (size_t sample = 0; sample < places.samples(); ++sample) samples.take(places.start(sample), places.blocks_each());
  return guess_from(samples.best_phase(given_width != 0 ? given_width : samples.best_width(1)), level);
}

Layout refine_layout(SampleSource& source, size_t given_width, Layout first, const RunList& found) {
  if (found.count() < fewest_runs_to_refine) return first;
  Samples samples{source};
  const size_t step = runs_per_boundary_sample(found.count());
  size_t boundary = first.phase;
  for (size_t run = 0; run + step < found.count(); run += step) {
    for (const uint32_t length : found.lengths.subspan(run, step)) boundary += length * first.width;
    samples.take(block_around(boundary, source.size), 1);
  }
  // Only multiples of the first width: these samples do not show the background, which is known to suit it.
  return samples.best_phase(given_width != 0 ? given_width : samples.best_width(first.width)).layout;
}

}  // namespace streak::codec
