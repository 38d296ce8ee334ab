// Vectors with a number for each of some runs. Highway includes it once for each instruction set.
#if defined(STREAK_LINKED_VECTORS) == defined(HWY_TARGET_TOGGLE)
#ifdef STREAK_LINKED_VECTORS
#undef STREAK_LINKED_VECTORS
#else
#define STREAK_LINKED_VECTORS
#endif

#include <hwy/highway.h>

#include "codec/linked/format.hpp"
#include "codec/palette.hpp"

HWY_BEFORE_NAMESPACE();
namespace streak::codec::linked::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

// Vectors of a size that is known only at run time (SVE, RVV) are used at their least.
using IntTag = hn::CappedTag<int32_t, HWY_TARGET == HWY_SCALAR ? 1 : HWY_HAVE_SCALABLE ? 4 : 16>;
using Ints = hn::Vec<IntTag>;
using Mask = hn::Mask<IntTag>;
inline constexpr auto vector_runs = static_cast<int32_t>(hn::MaxLanes(IntTag{}));
static_assert(vector_runs + 2 <= LabelledRuns::margin);

// A whole vector can be stored at any run of a lane, or after the last.
using LaneArray = std::array<int32_t, lane_runs + vector_runs>;

template <class Number>
HWY_INLINE Ints all(Number number) {
  return hn::Set(IntTag{}, static_cast<int32_t>(number));
}

HWY_INLINE Ints load(const int32_t* from) { return hn::LoadU(IntTag{}, from); }
HWY_INLINE void store(Ints numbers, int32_t* to) { hn::StoreU(numbers, IntTag{}, to); }

HWY_INLINE Ints iota(int32_t first) {
  static constexpr std::array<int32_t, 16> counting{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
  return load(counting.data()) + all(first);
}

HWY_INLINE Ints load_bytes(const uint8_t* from) {
  return hn::PromoteTo(IntTag{}, hn::LoadU(hn::Rebind<uint8_t, IntTag>{}, from));
}

HWY_INLINE void store_bytes(Ints numbers, uint8_t* to) {
  const hn::Rebind<uint8_t, IntTag> bytes;
  hn::StoreU(hn::DemoteTo(bytes, numbers), bytes, to);
}

// These two take the numbers as unsigned, and shift by 0 to 31 bits.
using WordTag = hn::RebindToUnsigned<IntTag>;

HWY_INLINE Ints shift_left(Ints numbers, Ints bits) {
  return hn::BitCast(IntTag{}, hn::BitCast(WordTag{}, numbers) << hn::BitCast(WordTag{}, bits));
}

HWY_INLINE Ints shift_right(Ints numbers, Ints bits) {
  return hn::BitCast(IntTag{}, hn::BitCast(WordTag{}, numbers) >> hn::BitCast(WordTag{}, bits));
}

HWY_INLINE int32_t count_true(Mask mask) { return static_cast<int32_t>(hn::CountTrue(IntTag{}, mask)); }

// Stores a whole vector, which starts with the chosen numbers, and counts those. Not CompressStore, whose instruction
// takes a Zen 4 over a hundred cycles.
HWY_INLINE int32_t compress(Ints numbers, Mask chosen, int32_t* to) {
  store(hn::Compress(numbers, chosen), to);
  return count_true(chosen);
}

// Each place is less than `vector_runs`.
HWY_INLINE Ints look_up(Ints table, Ints places) {
  return hn::TableLookupLanes(table, hn::IndicesFromVec(IntTag{}, places));
}
HWY_INLINE Ints look_up(const int32_t* table, Ints places) { return look_up(load(table), places); }

HWY_INLINE Ints last_lane(Ints numbers) { return look_up(numbers, all(vector_runs - 1)); }

HWY_INLINE Ints shift_up(Ints numbers, int32_t distance, Ints fill) {
  const Ints from = iota(-distance);
  return hn::IfThenElse(from < all(0), fill, look_up(numbers, hn::Max(from, all(0))));
}

HWY_INLINE Ints inclusive_sum(Ints numbers) {
#pragma GCC unroll 4
  for (int32_t distance = 1; distance < vector_runs; distance *= 2) numbers += shift_up(numbers, distance, all(0));
  return numbers;
}

// Of codes from 0 up.
HWY_INLINE Ints unzigzag(Ints codes) { return hn::Xor(hn::ShiftRight<1>(codes), hn::Neg(hn::And(codes, all(1)))); }
HWY_INLINE Ints zigzag(Ints numbers) { return hn::Xor(numbers + numbers, hn::BroadcastSignBit(numbers)); }

}  // namespace streak::codec::linked::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
