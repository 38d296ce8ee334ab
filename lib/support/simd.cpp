// Highway compiles this file once for each instruction set.
#include "support/simd.hpp"

#include "support/instruction_set.hpp"

// clang-format off
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "support/simd.cpp"
#include <hwy/foreach_target.h>
#include <hwy/cache_control.h>
#include <hwy/highway.h>
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace streak::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
// Vectors of a size that is known only at run time (SVE, RVV) are used at their least.
using ByteVector = hn::CappedTag<uint8_t, HWY_TARGET == HWY_SCALAR ? 1 : HWY_HAVE_SCALABLE ? 16 : 64>;
constexpr size_t vector_bytes = hn::MaxLanes(ByteVector{});

size_t difference_masks(Blocks blocks, size_t distance, std::span<uint64_t> masks, size_t enough) {
  const ByteVector d;
  size_t total = 0;
  for (size_t index = 0; index < blocks.size() && total < enough; ++index) {
    const auto* block = reinterpret_cast<const uint8_t*>(blocks[index]);
    uint64_t same = 0;
#pragma GCC unroll 4
    for (size_t at = 0; at < 64; at += vector_bytes) {
      uint64_t bits = 0;
      hn::StoreMaskBits(d, hn::Eq(hn::LoadU(d, block + at), hn::LoadU(d, block + at - distance)),
                        reinterpret_cast<uint8_t*>(&bits));
      same |= bits << at;
    }
    masks[index] = ~same;
    total += static_cast<size_t>(__builtin_popcountll(~same));
  }
  return total;
}

size_t count_bits(std::span<const uint64_t> masks) {
  size_t total = 0;
  for (const uint64_t mask : masks) total += static_cast<size_t>(__builtin_popcountll(mask));
  return total;
}

// This loop and the next have no branch, so the compiler vectorises them.
bool has_pair(ByteView bytes, std::byte first, std::byte second) {
  uint8_t hits = 0;
  for (size_t at = 1; at < bytes.size(); ++at) {
    hits |= static_cast<uint8_t>(-static_cast<int>(bytes[at - 1] == first) & -static_cast<int>(bytes[at] == second));
  }
  return hits != 0;
}

void decrement_to_bytes(std::span<const uint32_t> numbers, std::span<std::byte> bytes) {
  for (size_t index = 0; index < numbers.size(); ++index) {
    bytes[index] = static_cast<std::byte>(std::min(static_cast<int32_t>(numbers[index]), 256) - 1);
  }
}

void stream_lines(const std::byte* from, std::byte* to, size_t size) {
  const ByteVector d;
  for (size_t at = 0; at < size; at += vector_bytes) {
    hn::Stream(hn::LoadU(d, reinterpret_cast<const uint8_t*>(from + at)), d, reinterpret_cast<uint8_t*>(to + at));
  }
  hwy::FlushStream();  // Nothing else orders these stores before another reader's loads.
}

}  // namespace
}  // namespace streak::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace streak {

size_t difference_masks(Blocks blocks, size_t distance, std::span<uint64_t> masks, size_t enough) {
  return STREAK_DISPATCH(difference_masks)(blocks, distance, masks, enough);
}

size_t count_bits(std::span<const uint64_t> masks) { return STREAK_DISPATCH(count_bits)(masks); }

bool has_pair(ByteView bytes, std::byte first, std::byte second) {
  return STREAK_DISPATCH(has_pair)(bytes, first, second);
}

void decrement_to_bytes(std::span<const uint32_t> numbers, std::span<std::byte> bytes) {
  STREAK_DISPATCH(decrement_to_bytes)(numbers, bytes);
}

void copy_non_temporal(ByteView from, std::byte* to) noexcept {
  constexpr size_t worth_a_fence = 4 * KiB;
  const size_t start = from.size() < worth_a_fence ? from.size() : -reinterpret_cast<uintptr_t>(to) % cache_line;
  const size_t end = start + (from.size() - start) / cache_line * cache_line;
  std::ranges::copy(from.first(start), to);
  if (end > start) STREAK_DISPATCH(stream_lines)(&from[start], to + start, end - start);
  std::ranges::copy(from.subspan(end), to + end);
}

}  // namespace streak
#endif
