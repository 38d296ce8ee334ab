#include "array/ops/radix_sort.hpp"

#include <numeric>
#include <vector>

#include "support/buffer.hpp"

namespace streak::array {

void radix_sort(std::span<uint64_t> keys, std::span<uint32_t> values) {
  uint64_t differing = 0;
  for (const uint64_t key : keys) differing |= key ^ keys[0];
  if (differing == 0) return;
  // Few keys are not worth many buckets, and many buckets do not stay in the cache.
  const int digit_bits = std::clamp(static_cast<int>(std::bit_width(keys.size())), 4, 11);
  const uint64_t mask = (uint64_t{1} << digit_bits) - 1;
  std::vector<uint32_t> places(mask + 1);
  Buffer buffer;
  BumpAllocator spare{buffer.reserve_whole(keys.size_bytes() + values.size_bytes())};
  std::pair from{keys, values};
  std::pair to{as_span_of<uint64_t>(spare.allocate(keys.size_bytes())), as_span_of<uint32_t>(spare.rest())};
  for (; differing != 0; std::swap(from, to)) {
    const int shift = std::countr_zero(differing);
    differing &= ~(mask << shift);
    std::ranges::fill(places, 0);
    for (const uint64_t key : from.first) ++places[key >> shift & mask];
    std::exclusive_scan(places.begin(), places.end(), places.begin(), 0U);
    for (size_t at = 0; at < keys.size(); ++at) {
      const uint32_t place = places[from.first[at] >> shift & mask]++;
      to.first[place] = from.first[at];
      to.second[place] = from.second[at];
    }
  }
  if (from.first.data() == keys.data()) return;
  std::ranges::copy(from.first, keys.begin());
  std::ranges::copy(from.second, values.begin());
}

}  // namespace streak::array
