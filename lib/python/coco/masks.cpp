#include "masks.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <numeric>

#include "../gil.hpp"
#include "support/coco_measures.hpp"

namespace streak::python {
namespace {

uint64_t word_at(const uint8_t* bytes) {
  uint64_t word = 0;
  std::memcpy(&word, bytes, sizeof word);
  return word;
}

// The top bit of each byte that is not 0.
uint64_t nonzero_bytes(uint64_t word) {
  constexpr uint64_t low_bits = 0x7F7F7F7F7F7F7F7F;
  return (((word & low_bits) + low_bits) | word) & ~low_bits;
}

// Calls visit(index), in order, where just one of a[index] and b[index] is set. Most blocks are equal, and the compiler
// compares those with vectors.
template <class Visit>
void for_each_difference(const uint8_t* a, const uint8_t* b, std::size_t size, const Visit& visit) {
  constexpr std::size_t block = 64;
  constexpr std::size_t word = sizeof(uint64_t);
  std::size_t start = 0;
  for (; start + block <= size; start += block) {
    uint64_t any = 0;
    for (std::size_t at = 0; at < block; at += word) any |= word_at(a + start + at) ^ word_at(b + start + at);
    if (any == 0) continue;
    uint64_t differing = 0;
    for (std::size_t at = 0; at < block; at += word) {
      const uint64_t tops = nonzero_bytes(word_at(a + start + at)) ^ nonzero_bytes(word_at(b + start + at));
      differing |= (tops * 0x0002040810204081 >> 56) << at;  // The product gathers the eight bits.
    }
    for (; differing != 0; differing &= differing - 1)
      visit(start + static_cast<std::size_t>(std::countr_zero(differing)));
  }
  for (; start < size; ++start) {
    if ((a[start] != 0) != (b[start] != 0)) visit(start);
  }
}

// An edge is a pixel that differs from the one before it, down the columns. Each function appends their positions.
class EdgeFinder {
 public:
  explicit EdgeFinder(MaskSize size) : size_{size} {}

  void in_columns(const uint8_t* pixels, std::vector<uint32_t>& edges) const {
    if (pixels[0] != 0) edges.push_back(0);
    for_each_difference(pixels, pixels + 1, size_.pixels() - 1,
                        [&](std::size_t index) { edges.push_back(static_cast<uint32_t>(index + 1)); });
  }

  // Compares each row with the one above, and then sorts the edges by their columns.
  void in_rows(const uint8_t* pixels, std::vector<uint32_t>& edges) {
    const auto [height, width] = size_;
    found_.clear();
    const uint8_t* last_row = pixels + size_.pixels() - width;
    if (pixels[0] != 0) found_.push_back(0);
    for_each_difference(last_row, pixels + 1, width - 1, [&](std::size_t at) { add(at + 1); });
    for_each_difference(pixels, pixels + width, size_.pixels() - width, [&](std::size_t at) { add(at + size_.width); });

    places_.assign(std::size_t{width} + 1, 0);
    for (const uint32_t index : found_) ++places_[index % width + 1];
    std::partial_sum(places_.begin(), places_.end(), places_.begin());
    const std::size_t first = edges.size();
    edges.resize(first + found_.size());
    for (const uint32_t index : found_)
      edges[first + places_[index % width]++] = index % width * height + index / width;
  }

 private:
  void add(std::size_t index) { found_.push_back(static_cast<uint32_t>(index)); }

  MaskSize size_;
  std::vector<uint32_t> found_;  // Indices, row by row.
  std::vector<uint32_t> places_;
};

using Measures = CocoMeasures<uint32_t>;

// Marks where each column changes, and then carries the changes down, row by row.
void decode_mask(std::span<const uint32_t> counts, MaskSize size, uint8_t* pixels) {
  const Measures box{counts, size.height};
  const std::size_t height = size.height;
  const std::size_t width = size.width;
  std::fill_n(pixels, size.pixels(), 0);
  for_each_set_run(counts, [&](uint32_t start, uint32_t end) {
    pixels[start % height * width + start / height] ^= 1;
    for (std::size_t column = start / height + 1; column * height < end; ++column) pixels[column] ^= 1;
    if (const std::size_t row = end % height; row != 0 && row < box.bottom) pixels[row * width + end / height] ^= 1;
  });
  for (std::size_t row = std::size_t{box.top} + 1; row < box.bottom; ++row) {
    uint8_t* part = pixels + row * width + box.left;
    std::transform(part, part + (box.right - box.left), part - width, part, std::bit_xor<uint8_t>{});
  }
}

struct SetRuns {
  struct Run {
    uint32_t start;
    uint32_t end;
  };

  SetRuns(std::span<const uint32_t> counts, uint32_t height) : measures{counts, height} {
    for_each_set_run(counts, [&](uint32_t start, uint32_t end) { runs.push_back({start, end}); });
  }

  Measures measures;
  std::vector<Run> runs;
};

int64_t intersection(const SetRuns& a, const SetRuns& b) {
  if (!a.measures.meets(b.measures)) return 0;
  auto one = std::ranges::upper_bound(a.runs, b.runs.front().start, {}, &SetRuns::Run::end);
  auto other = std::ranges::upper_bound(b.runs, a.runs.front().start, {}, &SetRuns::Run::end);
  int64_t shared = 0;
  while (one != a.runs.end() && other != b.runs.end()) {
    const uint32_t end = std::min(one->end, other->end);
    shared += end - std::min(std::max(one->start, other->start), end);
    ++(one->end == end ? one : other);
  }
  return shared;
}

}  // namespace

Masks encode_masks(const uint8_t* pixels, std::size_t count, MaskSize size, bool by_columns) {
  Masks masks;
  EdgeFinder finder{size};
  for (std::size_t mask = 0; mask < count; ++mask, pixels += size.pixels()) {
    poll_signals();
    if (size.pixels() > 0 && by_columns) finder.in_columns(pixels, masks.counts);
    if (size.pixels() > 0 && !by_columns) finder.in_rows(pixels, masks.counts);
    masks.counts.push_back(static_cast<uint32_t>(size.pixels()));
    const auto first = masks.counts.begin() + masks.offsets.back();
    std::adjacent_difference(first, masks.counts.end(), first);
    masks.end_mask(size);
  }
  return masks;
}

void decode_masks(const Masks& masks, uint8_t* pixels) {
  for (std::size_t mask = 0; mask < masks.count(); pixels += masks.sizes[mask++].pixels()) {
    poll_signals();
    decode_mask(masks.counts_of(mask), masks.sizes[mask], pixels);
  }
}

void measure_masks(const Masks& masks, int64_t* areas, double* boxes) {
  for (std::size_t mask = 0; mask < masks.count(); ++mask) {
    const auto [area, left, top, right, bottom] = Measures{masks.counts_of(mask), masks.sizes[mask].height};
    areas[mask] = area;
    std::ranges::copy(std::array{left, top, right - left, bottom - top}, boxes + 4 * mask);
  }
}

void mask_iou(const Masks& a, const Masks& b, const bool* is_crowd, double* iou) {
  std::vector<SetRuns> others;
  others.reserve(b.count());
  for (std::size_t mask = 0; mask < b.count(); ++mask) others.emplace_back(b.counts_of(mask), b.sizes[mask].height);
  for (std::size_t mask = 0; mask < a.count(); ++mask) {
    poll_signals();
    const SetRuns one{a.counts_of(mask), a.sizes[mask].height};
    for (std::size_t index = 0; const SetRuns& other : others) {
      const int64_t shared = intersection(one, other);
      const int64_t whole = one.measures.area + (is_crowd[index++] ? 0 : other.measures.area - shared);
      *iou++ = shared == 0 ? 0 : static_cast<double>(shared) / static_cast<double>(whole);
    }
  }
}

}  // namespace streak::python
