#include "detect/layout.hpp"

#include <array>
#include <bit>
#include <cstring>

#include "frame/changes.hpp"
#include "frame/wide_vectors.hpp"

namespace streak::detect {
namespace {

constexpr size_t sample_count = 32;
constexpr size_t sample_bytes = 8 * block_bytes;
constexpr size_t boundaries_to_be_sure = 32;

// `block_bytes` of the frame, with the `max_width` before them to be compared with.
struct Block {
  const std::byte* bytes;
  size_t start;
};

using Blocks = std::span<const Block>;

class Samples {
 public:
  explicit Samples(const Subject& subject) : subject_{&subject} {}

  // Takes whole blocks, after the place's first `max_width` bytes.
  void take(Place place) {
    const ByteView sample = subject_->read(place.at, std::span{room_}.subspan(used_, place.size));
    used_ += place.size;
    for (size_t at = 0; max_width + at + block_bytes <= place.size; at += block_bytes) {
      // Most blocks of run-heavy data are one byte over and over, and say nothing.
      const bool flat = std::memcmp(&sample[at], &sample[at + 1], max_width + block_bytes - 1) == 0;
      if (!flat) blocks_[count_++] = {.bytes = &sample[max_width + at], .start = place.at + max_width + at};
      seen_ += block_bytes;
    }
  }

  Blocks telling_blocks() const { return Blocks{blocks_}.first(count_); }
  size_t bytes_seen() const { return seen_; }

 private:
  const Subject* subject_;
  std::array<std::byte, sample_count*(max_width + sample_bytes)> room_;
  std::array<Block, sample_count * sample_bytes / block_bytes> blocks_;
  size_t used_ = 0;
  size_t count_ = 0;
  size_t seen_ = 0;
};

void sample_boundaries(Samples& samples, size_t frame_size, Layout layout, const RunList& runs) {
  const size_t step = runs.count() / sample_count + 1;
  size_t boundary = layout.phase;
  for (size_t run = 0; run + step < runs.count(); run += step) {
    for (const uint32_t length : runs.lengths.subspan(run, step)) boundary += length * layout.width;
    constexpr size_t half = block_bytes / 2;
    const size_t start = std::clamp(boundary, max_width + half, frame_size - half) - half;
    samples.take({.at = start - max_width, .size = max_width + block_bytes});
  }
}

// How many bytes differ from the one `width` before. Only at the items' width, or a multiple, is a run free of them.
size_t count_changed_bytes(Blocks blocks, size_t width) {
  size_t total = 0;
  for (const Block& block : blocks) {
    const std::byte* before = block.bytes - width;
    uint8_t changed = 0;  // Narrow, so that the loop is vectorised bytewise.
    for (size_t i = 0; i < block_bytes; ++i) {
      changed = static_cast<uint8_t>(changed + (block.bytes[i] != before[i] ? 1 : 0));
    }
    total += changed;
  }
  return total;
}

// Of the multiples of `unit`, a wider one has to be clearly better.
size_t best_width(Blocks blocks, size_t unit) {
  size_t best = unit;
  size_t fewest = count_changed_bytes(blocks, unit);
  for (size_t width = 2 * unit; width <= max_width; width += unit) {
    const size_t changed = count_changed_bytes(blocks, width);
    if (changed + 4 < fewest - fewest / 8) {
      best = width;
      fewest = changed;
    }
  }
  return best;
}

// Bit i is set if byte i of the block differs from the one `width` before.
uint64_t changed_bytes(const std::byte* block, size_t width) {
  return nonzero_bytes([&](size_t at) { return load_word(block + at) ^ load_word(block + at - width); });
}

struct Choice {
  Layout layout;
  size_t boundaries = 0;
};

// NOLINTBEGIN(clang-analyzer-core.DivideZero): no width is 0.
// Items that are cut in the wrong place change twice at a boundary.
Choice best_phase(const Subject& subject, Blocks blocks, size_t width) {
  std::array<uint64_t, max_width> ends{};
  for (size_t shift = 0; shift < width; ++shift) ends[shift] = item_ends(width, shift) | uint64_t{1} << 63;
  std::array<size_t, max_width> boundaries{};
  for (const Block& block : blocks) {
    const uint64_t changed = changed_bytes(block.bytes, width);
    for (size_t shift = 0, phase = block.start % width; changed != 0 && shift < width; ++shift) {
      boundaries[phase] += static_cast<size_t>(std::popcount(changed_items(changed, ends[shift])));
      phase = phase + 1 == width ? 0 : phase + 1;
    }
  }
  size_t best = (width - subject.offset % width) % width;
  for (size_t phase = 0; phase < width; ++phase) {
    if (boundaries[phase] + 1 < boundaries[best] - boundaries[best] / 32) best = phase;
  }
  return {.layout = {.width = width, .phase = best}, .boundaries = boundaries[best]};
}
// NOLINTEND(clang-analyzer-core.DivideZero)

Choice choose(const Subject& subject, Blocks blocks, size_t unit) {
  return with_wide_vectors([&] {
    const size_t width = subject.given_width != 0 ? subject.given_width : best_width(blocks, unit);
    return best_phase(subject, blocks, width);
  });
}

}  // namespace

std::vector<Place> fixed_places(size_t frame_size) {
  if (frame_size < max_width + block_bytes) return {};
  const size_t spacing = (frame_size - max_width) / sample_count;
  if (spacing <= sample_bytes) return {{.at = 0, .size = frame_size}};
  std::vector<Place> places(sample_count);
  for (size_t sample = 0; sample < sample_count; ++sample) {
    // Uneven, or the samples of a raster could all fall in one column.
    const size_t jitter = (sample * sample * 0x9E3779B1U >> 8) % (spacing - sample_bytes);
    places[sample] = {.at = sample * spacing + jitter, .size = max_width + sample_bytes};
  }
  return places;
}

Guess guess_layout(const Subject& subject) {
  const std::vector<Place> places = fixed_places(subject.size);
  if (places.empty()) {
    const bool holds_an_item = subject.given_width != 0 && subject.given_width <= subject.size;
    return {.layout = {.width = holds_an_item ? subject.given_width : 1}};
  }
  Samples samples{subject};
  for (const Place place : places) samples.take(place);
  const Choice choice = choose(subject, samples.telling_blocks(), 1);
  const size_t capacity = run_capacity(samples.bytes_seen(), choice.layout.width);
  const size_t telling_items = samples.telling_blocks().size() * block_bytes / choice.layout.width;
  return {.layout = choice.layout,
          .dense = 2 * choice.boundaries > 3 * capacity,
          .noisy = 3 * choice.boundaries > capacity && 3 * choice.boundaries > 2 * telling_items,
          .sure = choice.boundaries >= boundaries_to_be_sure};
}

Layout second_look(const Subject& subject, Layout first, const RunList& found) {
  if (found.count() < 3) return first;
  Samples samples{subject};
  sample_boundaries(samples, subject.size, first, found);
  // Only multiples of the first width: these samples do not show the background, which is known to suit it.
  return choose(subject, samples.telling_blocks(), first.width).layout;
}

}  // namespace streak::detect
