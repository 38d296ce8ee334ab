// Vectors of 32-bit numbers, for the loops of the codings. Highway includes it once for each instruction set.
#if defined(STREAK_CODEC_VECTORS) == defined(HWY_TARGET_TOGGLE)
#ifdef STREAK_CODEC_VECTORS
#undef STREAK_CODEC_VECTORS
#else
#define STREAK_CODEC_VECTORS
#endif

#include <hwy/highway.h>

#include <array>

HWY_BEFORE_NAMESPACE();
namespace streak::codec::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

// Vectors of a size that is known only at run time (SVE, RVV) are used at their least.
using IntTag = hn::CappedTag<int32_t, HWY_TARGET == HWY_SCALAR ? 1 : HWY_HAVE_SCALABLE ? 4 : 16>;
using Ints = hn::Vec<IntTag>;
using Mask = hn::Mask<IntTag>;
inline constexpr auto vector_size = static_cast<int32_t>(hn::MaxLanes(IntTag{}));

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

// Rounded down, for a dividend from 0 to 2^17: half a step then outweighs the floats' rounding.
HWY_INLINE Ints divide(Ints dividend, Ints divisor) {
  const hn::RebindToFloat<IntTag> floats;
  const auto reciprocal = hn::Set(floats, 1) / hn::ConvertTo(floats, divisor);
  return hn::ConvertTo(IntTag{},
                       hn::MulAdd(hn::ConvertTo(floats, dividend), reciprocal, reciprocal * hn::Set(floats, 0.5F)));
}

HWY_INLINE int32_t count_true(Mask mask) { return static_cast<int32_t>(hn::CountTrue(IntTag{}, mask)); }

// Stores a whole vector, which starts with the chosen numbers, and counts those. Not CompressStore, whose instruction
// takes a Zen 4 over a hundred cycles.
HWY_INLINE int32_t compress(Ints numbers, Mask chosen, int32_t* to) {
  store(hn::Compress(numbers, chosen), to);
  return count_true(chosen);
}

// Each place is less than `vector_size`.
HWY_INLINE Ints look_up(Ints table, Ints places) {
  return hn::TableLookupLanes(table, hn::IndicesFromVec(IntTag{}, places));
}
HWY_INLINE Ints look_up(const int32_t* table, Ints places) { return look_up(load(table), places); }

HWY_INLINE Ints last_lane(Ints numbers) { return look_up(numbers, all(vector_size - 1)); }

HWY_INLINE Ints shift_up(Ints numbers, int32_t distance, Ints fill) {
  const Ints from = iota(-distance);
  return hn::IfThenElse(from < all(0), fill, look_up(numbers, hn::Max(from, all(0))));
}

HWY_INLINE Ints inclusive_sum(Ints numbers) {
#pragma GCC unroll 4
  for (int32_t distance = 1; distance < vector_size; distance *= 2) numbers += shift_up(numbers, distance, all(0));
  return numbers;
}

}  // namespace streak::codec::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
