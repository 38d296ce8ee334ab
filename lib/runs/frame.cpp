#include "runs/frame.hpp"

#include <numeric>

namespace streak {
namespace {

bool has_period(ByteView pattern, size_t period) {
  return pattern.size() % period == 0 &&
         std::ranges::equal(pattern.subspan(period), pattern.first(pattern.size() - period));
}

}  // namespace

Fill::Fill(ByteView pattern, uint64_t size) : size_{size} {
  while (!has_period(pattern, width_)) ++width_;
  std::ranges::copy(pattern.first(width_), pattern_.begin());
}

Fill Fill::part(uint64_t start, uint64_t size) const {
  Fill part = *this;
  part.size_ = size;
  for (size_t i = 0; i < width_; ++i) part.pattern_[i] = pattern_[(start + i) % width_];
  return part;
}

bool Fill::absorb(const Fill& next) {
  if (!std::ranges::equal(next.pattern(), part(size_, next.size_).pattern())) return false;
  size_ += next.size_;
  return true;
}

void repeat_into(std::span<std::byte> out, ByteView pattern) {
  if (has_period(pattern, 1)) {
    std::memset(out.data(), std::to_integer<int>(pattern[0]), out.size());
    return;
  }
  size_t done = std::min(pattern.size(), out.size());
  std::copy_n(pattern.begin(), done, out.begin());
  // The copied block doubles only while it fits the first-level cache.
  for (size_t block = done; done < out.size(); block = block < 8 * KiB ? done : block) {
    const size_t size = std::min(block, out.size() - done);
    std::memcpy(&out[done], out.data(), size);
    done += size;
  }
}

RunStorage::RunStorage(Buffer& buffer, size_t item_width, size_t capacity)
    : RunStorage{buffer.reserve(capacity * (sizeof(uint32_t) + item_width)), item_width} {}

RunStorage::RunStorage(std::span<std::byte> memory, size_t item_width) : width{item_width} {
  const size_t capacity = memory.size() / (sizeof(uint32_t) + width);
  BumpAllocator allocator{memory};
  lengths = as_span_of<uint32_t>(allocator.allocate(capacity * sizeof(uint32_t)));
  values = allocator.allocate(capacity * width);
}

RunStorage RunStorage::from(size_t run) const {
  RunStorage rest = *this;
  rest.values = values.subspan(run * width);
  rest.lengths = lengths.subspan(run);
  return rest;
}

Runs Runs::middle(size_t count) const {
  const RunList part = list.middle(count);
  return {.size = std::accumulate(part.lengths.begin(), part.lengths.end(), size_t{0}) * part.width, .list = part};
}

uint64_t plain_size(const Frame& frame) {
  if (const auto* fill = std::get_if<Fill>(&frame)) return fill->size();
  const auto* runs = std::get_if<Runs>(&frame);
  return runs ? runs->size : std::get<Bytes>(frame).plain.size();
}

Frame simplified(const Runs& runs) {
  const ByteView value = runs.list.value(0);
  const bool periodic = runs.list.count() == 1 && std::ranges::equal(runs.head, value.last(runs.head.size())) &&
                        std::ranges::equal(runs.tail, value.first(runs.tail.size()));
  if (!periodic) return runs;
  std::array<std::byte, max_width> pattern{};
  std::ranges::rotate_copy(value, value.last(runs.head.size()).begin(), pattern.begin());
  return Fill{ByteView{pattern}.first(value.size()), runs.size};
}

}  // namespace streak
