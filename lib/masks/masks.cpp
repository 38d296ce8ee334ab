// <streak/masks.hpp>.
#include <numeric>

#include <streak/masks.hpp>

#include "masks/counts.hpp"
#include "masks/measures.hpp"
#include "runs/items.hpp"
#include "spec/array_spec.hpp"
#include "support/error.hpp"

namespace streak {
namespace {

uint64_t word_at(const uint8_t* bytes) { return load_word(reinterpret_cast<const std::byte*>(bytes)); }

// A bit for each pixel of a block that is set in just one of the two. Inlined, it slows the blocks that are equal.
[[gnu::noinline]] uint64_t differing_pixels(const uint8_t* a, const uint8_t* b) {
  constexpr uint64_t byte_tops = item_ends(8);
  return nonzero_bytes(
      [&](size_t at) { return changed_items(word_at(a + at), byte_tops) ^ changed_items(word_at(b + at), byte_tops); });
}

// Calls visit(index), in order, where just one of a[index] and b[index] is set. Most blocks are equal, and the compiler
// compares those with vectors.
template <class Visit>
void for_each_difference(const uint8_t* a, const uint8_t* b, size_t size, const Visit& visit) {
  constexpr size_t word = sizeof(uint64_t);
  size_t start = 0;
  for (; start + block_bytes <= size; start += block_bytes) {
    uint64_t any = 0;
    for (size_t at = 0; at < block_bytes; at += word) any |= word_at(a + start + at) ^ word_at(b + start + at);
    if (any == 0) continue;
    uint64_t differing = differing_pixels(a + start, b + start);
    for (; differing != 0; differing &= differing - 1) visit(start + static_cast<size_t>(std::countr_zero(differing)));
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
                        [&](size_t index) { edges.push_back(static_cast<uint32_t>(index + 1)); });
  }

  // Compares each row with the one above, and then sorts the edges by their columns.
  void in_rows(const uint8_t* pixels, std::vector<uint32_t>& edges) {
    const uint32_t height = size_.height();
    const uint32_t width = size_.width();
    found_.clear();
    const uint8_t* last_row = pixels + size_.pixels() - width;
    if (pixels[0] != 0) found_.push_back(0);
    for_each_difference(last_row, pixels + 1, width - 1, [&](size_t at) { add(at + 1); });
    for_each_difference(pixels, pixels + width, size_.pixels() - width, [&](size_t at) { add(at + width); });

    places_.assign(size_t{width} + 1, 0);
    for (const uint32_t index : found_) ++places_[index % width + 1];
    std::partial_sum(places_.begin(), places_.end(), places_.begin());
    const size_t first = edges.size();
    edges.resize(first + found_.size());
    for (const uint32_t index : found_)
      edges[first + places_[index % width]++] = index % width * height + index / width;
  }

 private:
  void add(size_t index) { found_.push_back(static_cast<uint32_t>(index)); }

  MaskSize size_;
  std::vector<uint32_t> found_;  // Indices, row by row.
  std::vector<uint32_t> places_;
};

using Measures = CocoMeasures<uint32_t>;

// Marks where each column changes, and then carries the changes down, row by row.
void decode_mask(std::span<const uint32_t> counts, MaskSize size, uint8_t* pixels) {
  const Measures box{counts, size.height()};
  const size_t height = size.height();
  const size_t width = size.width();
  std::fill_n(pixels, size.pixels(), 0);
  for_each_set_run(counts, [&](uint32_t start, uint32_t end) {
    pixels[start % height * width + start / height] ^= 1;
    for (size_t column = start / height + 1; column * height < end; ++column) pixels[column] ^= 1;
    if (const size_t row = end % height; row != 0 && row < box.bottom) pixels[row * width + end / height] ^= 1;
  });
  for (size_t row = size_t{box.top} + 1; row < box.bottom; ++row) {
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

uint32_t overlap(SetRuns::Run a, SetRuns::Run b) {
  const uint32_t end = std::min(a.end, b.end);
  return end - std::min(std::max(a.start, b.start), end);
}

int64_t intersection(const SetRuns& a, const SetRuns& b) {
  if (!a.measures.meets(b.measures)) return 0;
  auto one = std::ranges::upper_bound(a.runs, b.runs.front().start, {}, &SetRuns::Run::end);
  auto other = std::ranges::upper_bound(b.runs, a.runs.front().start, {}, &SetRuns::Run::end);
  int64_t shared = 0;
  for (; one != a.runs.end() && other != b.runs.end(); ++one) {
    for (; other != b.runs.end() && other->end <= one->end; ++other) shared += overlap(*one, *other);
    if (other != b.runs.end()) shared += overlap(*one, *other);
  }
  return shared;
}

void check_size(std::string_view name, size_t given, size_t wanted) {
  if (given != wanted) fail(ErrorCode::invalid_argument, "there are {} {}, but the masks need {}", given, name, wanted);
}

}  // namespace

MaskSize::MaskSize(uint64_t height, uint64_t width)
    : height_{static_cast<uint32_t>(height)}, width_{static_cast<uint32_t>(width)} {
  if (height > UINT32_MAX || width > UINT32_MAX || height * width > UINT32_MAX)
    fail(ErrorCode::invalid_argument, "a size of {}x{} has more pixels than COCO can count", height, width);
}

CocoMasks::CocoMasks(std::span<const uint8_t> pixels, size_t count, MaskSize size, Order order, void (*poll)()) {
  check_size("pixels", pixels.size(), shape_bytes({count, size.pixels()}, 1));
  EdgeFinder finder{size};
  for (size_t mask = 0; mask < count; ++mask, pixels = pixels.subspan(size.pixels())) {
    if (poll != nullptr) poll();
    if (size.pixels() > 0 && order == Order::fortran) finder.in_columns(pixels.data(), counts_);
    if (size.pixels() > 0 && order == Order::c) finder.in_rows(pixels.data(), counts_);
    counts_.push_back(static_cast<uint32_t>(size.pixels()));
    const auto first = counts_.begin() + offsets_.back();
    std::adjacent_difference(first, counts_.end(), first);
    end_mask(size);
  }
}

// `read(take)` calls take(uint64_t) for each count.
template <class ReadCounts>
void CocoMasks::add_checked(MaskSize size, const ReadCounts& read) try {
  CountChecker checker{size.height(), size.width()};
  read([&](uint64_t count) {
    checker.add(count);
    counts_.push_back(static_cast<uint32_t>(count));
  });
  checker.finish();
  end_mask(size);
} catch (const Error&) {
  counts_.resize(static_cast<size_t>(offsets_.back()));
  throw;
}

void CocoMasks::add(MaskSize size, std::span<const int64_t> counts) {
  add_checked(size, [&](const auto& take) {
    for (const int64_t count : counts) {
      if (count < 0) fail(ErrorCode::corrupt, "one of its counts is negative");
      take(static_cast<uint64_t>(count));
    }
  });
}

void CocoMasks::add(MaskSize size, std::string_view text) {
  add_checked(size, [&](const auto& take) { check_string(text, coco_string::read_counts(text, take)); });
}

void CocoMasks::end_mask(MaskSize size) {
  sizes_.push_back(size);
  offsets_.push_back(std::ssize(counts_));
}

std::span<const uint32_t> CocoMasks::counts(size_t mask) const {
  return {counts_.begin() + offsets_.at(mask), counts_.begin() + offsets_.at(mask + 1)};
}

std::string CocoMasks::text(size_t mask) const { return counts_to_string(counts(mask)); }

void CocoMasks::decode(std::span<uint8_t> pixels, void (*poll)()) const {
  size_t all = 0;
  for (const MaskSize each : sizes_) all += each.pixels();
  check_size("pixels", pixels.size(), all);
  for (size_t mask = 0; mask < count(); pixels = pixels.subspan(sizes_[mask++].pixels())) {
    if (poll != nullptr) poll();
    decode_mask(counts(mask), sizes_[mask], pixels.data());
  }
}

void CocoMasks::measure(std::span<int64_t> areas, std::span<double> boxes) const {
  check_size("areas", areas.size(), count());
  check_size("numbers for boxes", boxes.size(), 4 * count());
  for (size_t mask = 0; mask < count(); ++mask) {
    const auto [area, left, top, right, bottom] = Measures{counts(mask), sizes_[mask].height()};
    areas[mask] = area;
    std::ranges::copy(std::array{left, top, right - left, bottom - top}, &boxes[4 * mask]);
  }
}

void CocoMasks::iou(const CocoMasks& others, std::span<const bool> is_crowd, std::span<double> out,
                    void (*poll)()) const {
  check_size("scores", out.size(), count() * others.count());
  if (!is_crowd.empty()) check_size("crowd flags", is_crowd.size(), others.count());
  if (out.empty()) return;
  const auto runs_of = [&](const CocoMasks& masks, size_t mask) {
    if (masks.size(mask) != size(0)) fail(ErrorCode::invalid_argument, "the masks are not all of one size");
    return SetRuns{masks.counts(mask), size(0).height()};
  };
  std::vector<SetRuns> columns;
  columns.reserve(others.count());
  for (size_t mask = 0; mask < others.count(); ++mask) columns.push_back(runs_of(others, mask));
  for (size_t mask = 0, at = 0; mask < count(); ++mask) {
    if (poll != nullptr) poll();
    const SetRuns one = runs_of(*this, mask);
    for (size_t index = 0; index < columns.size(); ++index) {
      const int64_t shared = intersection(one, columns[index]);
      const bool is_of_crowd = !is_crowd.empty() && is_crowd[index];
      const int64_t whole = one.measures.area + (is_of_crowd ? 0 : columns[index].measures.area - shared);
      out[at++] = shared == 0 ? 0 : static_cast<double>(shared) / static_cast<double>(whole);
    }
  }
}

}  // namespace streak
