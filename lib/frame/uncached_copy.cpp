#include "frame/uncached_copy.hpp"

#include <algorithm>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

namespace streak {

#ifdef __SSE2__

void copy_past_cache(ByteView from, std::byte* to) noexcept {
  constexpr size_t cache_line = 64;
  constexpr size_t worth_a_fence = 4 * KiB;
  if (from.size() < worth_a_fence) {
    std::ranges::copy(from, to);
    return;
  }
  const size_t start = -reinterpret_cast<uintptr_t>(to) % cache_line;
  const size_t end = start + (from.size() - start) / cache_line * cache_line;
  std::ranges::copy(from.first(start), to);
  for (size_t at = start; at < end; at += sizeof(__m128i)) {
    _mm_stream_si128(reinterpret_cast<__m128i*>(to + at), _mm_loadu_si128(reinterpret_cast<const __m128i*>(&from[at])));
  }
  std::ranges::copy(from.subspan(end), to + end);
  _mm_sfence();  // Nothing else orders these stores before another reader's loads.
}

#else

void copy_past_cache(ByteView from, std::byte* to) noexcept { std::ranges::copy(from, to); }

#endif

}  // namespace streak
