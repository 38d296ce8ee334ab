// Highway compiles this file once for each instruction set.
#include "codec/mixed/neighbourhood.hpp"

#include "support/instruction_set.hpp"

// clang-format off
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "codec/mixed/neighbourhood.cpp"
#include <hwy/foreach_target.h>  // NOLINT(misc-header-include-cycle)
#include <hwy/highway.h>
#include "codec/vectors.hpp"
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace streak::codec::HWY_NAMESPACE {
namespace {

using Neighbours = Neighbourhood::Neighbours;
constexpr size_t neighbour_count = Neighbourhood::in_plane + Neighbourhood::in_slices;

void look_around(std::span<const Label> ring, uint32_t position, const Neighbours& distances, Neighbours& around) {
  for (size_t at = 0; at < neighbour_count; at += vector_size) {
    const Ints distance = load(reinterpret_cast<const int32_t*>(&distances[at]));
    const Ints places = hn::And(all(position) - distance, all(ring.size() - 1));
    const Ints labels = hn::GatherIndex(IntTag{}, reinterpret_cast<const int32_t*>(ring.data()), places);
    store(hn::IfThenElse(distance == all(0), all(no_label), labels), reinterpret_cast<int32_t*>(&around[at]));
  }
}

uint64_t pattern(const Neighbours& around, Label label) {
  uint64_t same = 0;
  for (size_t at = 0; at < neighbour_count; at += vector_size) {
    uint64_t bits = 0;
    hn::StoreMaskBits(IntTag{}, load(reinterpret_cast<const int32_t*>(&around[at])) == all(label),
                      reinterpret_cast<uint8_t*>(&bits));
    same |= bits << at;
  }
  return same;
}

}  // namespace
}  // namespace streak::codec::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace streak::codec {
namespace {

struct Offset {
  int right, down, back;  // In items, rows and slices.
};

// The nearest first in each group, so that a pattern's low bits are a small neighbourhood.
constexpr std::array<Offset, Neighbourhood::in_plane + Neighbourhood::in_slices> offsets{{
    {0, -1, 0},  {1, -1, 0},  {-1, -1, 0}, {-2, 0, 0}, {2, -1, 0},  {0, -2, 0},  {-2, -1, 0}, {1, -2, 0},
    {-1, -2, 0}, {-3, 0, 0},  {2, -2, 0},  {3, -1, 0}, {-2, -2, 0}, {0, -3, 0},  {-3, -1, 0}, {-4, 0, 0},
    {1, -3, 0},  {-1, -3, 0}, {3, -2, 0},  {4, -1, 0}, {2, -3, 0},  {-2, -3, 0}, {-3, -2, 0}, {0, -4, 0},
    {0, 0, 1},   {1, 0, 1},   {0, 1, 1},   {-1, 0, 1}, {0, -1, 1},  {1, -1, 1},  {-1, 1, 1},  {1, 1, 1},
    {-1, -1, 1}, {2, 0, 1},   {0, 2, 1},   {0, 0, 2},  {-2, 0, 1},  {1, 0, 2},   {0, 1, 2},   {0, -2, 1},
}};

}  // namespace

Neighbourhood::Neighbourhood(int32_t items, int32_t stride, int32_t slice)
    : loops_{STREAK_DISPATCH(look_around), STREAK_DISPATCH(pattern)} {
  for (size_t at = 0; at < (slice > 0 ? offsets.size() : in_plane); ++at) {
    const auto [right, down, back] = offsets[at];
    // Any distance of `items` or more leads out of the frame.
    distances_[at] = static_cast<uint32_t>(std::clamp(back * slice - down * stride - right, 1, items));
  }
  ring_.assign(std::bit_ceil(std::ranges::max(distances_)), no_label);
}

void Neighbourhood::append_many(Label label, uint32_t count) {
  const auto size = static_cast<uint32_t>(ring_.size());
  const uint32_t end = position_ + count;
  position_ = std::max(position_, end - std::min(end, size));
  while (position_ < end) {
    const uint32_t at = position_ & (size - 1);
    const uint32_t piece = std::min(end - position_, size - at);
    std::fill_n(&ring_[at], piece, label);
    position_ += piece;
  }
}

}  // namespace streak::codec
#endif
