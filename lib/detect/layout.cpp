#include "detect/layout.hpp"

#include <array>
#include <bit>
#include <cstring>
#include <vector>

#include "frame/changes.hpp"

namespace streak::detect {
namespace {

// Where blocks of `block_bytes` start. Each has `max_width` bytes of the frame before it, to be compared with.
using Blocks = std::vector<size_t>;

constexpr size_t sample_count = 64;
constexpr size_t blocks_per_sample = 4;
constexpr size_t sample_bytes = blocks_per_sample * block_bytes;
constexpr size_t boundaries_to_be_sure = 32;

Blocks blocks_at_fixed_places(size_t frame_size) {
  Blocks blocks;
  const size_t spacing = (frame_size - max_width) / sample_count;
  if (spacing <= sample_bytes) {
    for (size_t at = max_width; at + block_bytes <= frame_size; at += block_bytes) blocks.push_back(at);
    return blocks;
  }
  blocks.reserve(sample_count * blocks_per_sample);
  for (size_t sample = 0; sample < sample_count; ++sample) {
    // Uneven, or the samples of a raster could all fall in one column.
    const size_t jitter = (sample * sample * 0x9E3779B1U >> 8) % (spacing - sample_bytes);
    const size_t start = max_width + sample * spacing + jitter;
    for (size_t block = 0; block < blocks_per_sample; ++block) blocks.push_back(start + block * block_bytes);
  }
  return blocks;
}

Blocks blocks_at_boundaries(size_t frame_size, Layout layout, const RunList& runs) {
  Blocks blocks;
  const size_t step = runs.count() / sample_count + 1;
  size_t boundary = layout.phase;
  for (size_t run = 0; run + step < runs.count(); run += step) {
    for (const uint32_t length : runs.lengths.subspan(run, step)) boundary += length * layout.width;
    constexpr size_t half = block_bytes / 2;
    blocks.push_back(std::clamp(boundary, max_width + half, frame_size - half) - half);
  }
  return blocks;
}

// How many bytes differ from the one `width` before. Only at the items' width, or a multiple, is a run free of them.
size_t count_changed_bytes(ByteView plain, const Blocks& blocks, size_t width) {
  size_t total = 0;
  for (const size_t start : blocks) {
    const std::byte* block = &plain[start];
    const std::byte* before = block - width;
    uint8_t changed = 0;  // Narrow, so that the loop is vectorised bytewise.
    for (size_t i = 0; i < block_bytes; ++i) changed = static_cast<uint8_t>(changed + (block[i] != before[i] ? 1 : 0));
    total += changed;
  }
  return total;
}

// Of the multiples of `unit`, a wider one has to be clearly better.
size_t best_width(ByteView plain, const Blocks& blocks, size_t unit) {
  size_t best = unit;
  size_t fewest = count_changed_bytes(plain, blocks, unit);
  for (size_t width = 2 * unit; width <= max_width; width += unit) {
    const size_t changed = count_changed_bytes(plain, blocks, width);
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

// Items that are cut in the wrong place change twice at a boundary.
Choice best_phase(const Subject& subject, const Blocks& blocks, size_t width) {
  std::array<uint64_t, max_width> ends{};
  for (size_t shift = 0; shift < width; ++shift) ends[shift] = item_ends(width, shift) | uint64_t{1} << 63;
  std::array<size_t, max_width> boundaries{};
  for (const size_t start : blocks) {
    const uint64_t changed = changed_bytes(&subject.plain[start], width);
    for (size_t shift = 0, phase = start % width; changed != 0 && shift < width; ++shift) {
      boundaries[phase] += static_cast<size_t>(std::popcount(changed_items(changed, ends[shift])));
      phase = phase + 1 == width ? 0 : phase + 1;
    }
  }
  size_t best = (width - subject.offset % width) % width;
  for (size_t phase = 0; phase < width; ++phase) {
    if (boundaries[phase] + 1 < boundaries[best] - boundaries[best] / 16) best = phase;
  }
  return {.layout = {.width = width, .phase = best}, .boundaries = boundaries[best]};
}

Choice choose(const Subject& subject, Blocks blocks, size_t unit) {
  // Most blocks of run-heavy data are one byte over and over, and say nothing.
  std::erase_if(blocks, [&](size_t start) {
    const std::byte* first = &subject.plain[start - max_width];
    return std::memcmp(first, first + 1, max_width + block_bytes - 1) == 0;
  });
  const size_t width = subject.given_width != 0 ? subject.given_width : best_width(subject.plain, blocks, unit);
  return best_phase(subject, blocks, width);
}

}  // namespace

Guess guess_layout(const Subject& subject) {
  const size_t size = subject.plain.size();
  if (size < max_width + block_bytes) {
    const bool holds_an_item = subject.given_width != 0 && subject.given_width <= size;
    return {.layout = {.width = holds_an_item ? subject.given_width : 1}};
  }
  Blocks blocks = blocks_at_fixed_places(size);
  const size_t sampled = blocks.size() * block_bytes;
  const Choice choice = choose(subject, std::move(blocks), 1);
  return {.layout = choice.layout,
          .dense = 2 * choice.boundaries > 3 * run_capacity(sampled, choice.layout.width),
          .sure = choice.boundaries >= boundaries_to_be_sure};
}

Layout second_look(const Subject& subject, Layout first, const RunList& found) {
  if (found.count() < 3) return first;
  // Only multiples of the first width: these samples do not show the background, which is known to suit it.
  return choose(subject, blocks_at_boundaries(subject.plain.size(), first, found), first.width).layout;
}

}  // namespace streak::detect
