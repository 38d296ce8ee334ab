// Operations hold every value in a word of 64 bits: a bool as 0 or 1, an integer with its sign extended, and a float as
// a double. So only loading, storing and casting look at the dtype.
#pragma once

#include <optional>

#include <streak/dtype.hpp>

#include "spec/half.hpp"

namespace streak::array {

inline constexpr uint64_t sign_bit = uint64_t{1} << 63;

// Complex numbers and long doubles do not.
constexpr bool fits_word(Dtype dtype) { return dtype.kind() != 'c' && dtype.size() <= sizeof(uint64_t); }

// As std::bit_cast, which CUDA 12.0 lacks in kernels.
template <class To, class From>
STREAK_HOST_DEVICE To reinterpret(From from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
  memcpy(&to, &from, sizeof to);
  return to;
}

STREAK_HOST_DEVICE inline double real_of(uint64_t word, Dtype dtype) {
  if (dtype.kind() == 'f') return reinterpret<double>(word);
  return dtype.kind() == 'i' ? static_cast<double>(static_cast<int64_t>(word)) : static_cast<double>(word);
}

// Drops the bits that the integer or its item lacks.
constexpr uint64_t wrapped(uint64_t bits, Dtype dtype) {
  const size_t unused = (64 - 8 * dtype.size()) % 64;
  return dtype.kind() == 'i' ? static_cast<uint64_t>(static_cast<int64_t>(bits << unused) >> unused)
                             : bits << unused >> unused;
}

constexpr uint64_t in_item_order(uint64_t bits, Dtype dtype) {
  if (!dtype.is_big_endian()) return bits;
  uint64_t reversed = 0;
  for (size_t byte = 0; byte < dtype.size(); ++byte) reversed = reversed << 8 | (bits >> 8 * byte & 0xFF);
  return reversed;
}

// An item is the low bytes of a number here, as it lies in memory.
STREAK_HOST_DEVICE inline uint64_t word_of_item(uint64_t item, Dtype dtype) {
  const uint64_t bits = in_item_order(item, dtype);
  if (dtype.kind() == 'b') return bits != 0 ? 1 : 0;
  if (dtype.kind() != 'f') return wrapped(bits, dtype);
  if (dtype.size() == sizeof(double)) return bits;
  return reinterpret<uint64_t>(dtype.size() == 2 ? from_half(bits)
                                                 : double{reinterpret<float>(static_cast<uint32_t>(bits))});
}

STREAK_HOST_DEVICE inline uint64_t item_of_word(uint64_t word, Dtype dtype) {
  if (dtype.kind() != 'f' || dtype.size() == sizeof(double)) return in_item_order(word, dtype);
  const auto real = reinterpret<double>(word);
  return in_item_order(dtype.size() == 2 ? to_half(real) : reinterpret<uint32_t>(static_cast<float>(real)), dtype);
}

STREAK_HOST_DEVICE inline bool is_true(uint64_t word, Dtype dtype) {
  return (dtype.kind() == 'f' ? word & ~sign_bit : word) != 0;
}

// Only a float can fail to become an integer.
STREAK_HOST_DEVICE inline bool can_cast(uint64_t word, Dtype from, Dtype to) {
  if (from.kind() != 'f' || to.kind() == 'f' || to.kind() == 'b') return true;
  const double whole = std::trunc(reinterpret<double>(word));
  const double end = std::ldexp(1.0, static_cast<int>(8 * to.size()) - (to.kind() == 'i' ? 1 : 0));
  return whole >= (to.kind() == 'i' ? -end : 0) && whole < end;
}

// As NumPy's astype, if it `can_cast`.
STREAK_HOST_DEVICE inline uint64_t cast(uint64_t word, Dtype from, Dtype to) {
  if (to.kind() == 'b') return is_true(word, from) ? 1 : 0;
  if (to.kind() != 'f' && from.kind() != 'f') return wrapped(word, to);
  const double real = real_of(word, from);
  if (to.kind() == 'i') return static_cast<uint64_t>(static_cast<int64_t>(real));
  if (to.kind() == 'u') return static_cast<uint64_t>(real);
  if (to.size() != sizeof(float) || from.kind() == 'f')
    return word_of_item(item_of_word(reinterpret<uint64_t>(real), to), to);
  // By way of a double, a large integer would be rounded twice.
  const float single = from.kind() == 'i' ? static_cast<float>(static_cast<int64_t>(word)) : static_cast<float>(word);
  return reinterpret<uint64_t>(double{single});
}

// One word for the values that numpy.unique joins: 0 and -0, and all NaNs.
constexpr uint64_t canonical(uint64_t word, Dtype dtype) {
  constexpr uint64_t infinity = uint64_t{0x7FF} << 52;
  if (dtype.kind() != 'f') return word;
  if ((word & ~sign_bit) > infinity) return infinity | infinity >> 1;
  return word == sign_bit ? 0 : word;
}

// A number that sorts as the value does, and how many of its low bits count.
constexpr uint64_t sort_key(uint64_t word, Dtype dtype) {
  if (dtype.kind() == 'f') return (word & sign_bit) != 0 ? ~word : word | sign_bit;
  return dtype.kind() == 'i' ? word + (uint64_t{1} << (8 * dtype.size() - 1) % 64) : word;
}
constexpr int sort_key_bits(Dtype dtype) { return dtype.kind() == 'f' ? 64 : static_cast<int>(8 * dtype.size()); }

// Calls work(Item{}, is_word) with the unsigned integer of the dtype's size, and whether that is the item's word too.
// So the loops over the usual dtypes have no branches.
template <class Work>
void by_item_type(Dtype dtype, const Work& work) {
  const auto with_size = [&](auto item) {
    const bool is_plain = dtype.kind() == 'u' && !dtype.is_big_endian();
    is_plain ? work(item, std::true_type{}) : work(item, std::false_type{});
  };
  if (dtype.size() == 1) with_size(uint8_t{});
  if (dtype.size() == 2) with_size(uint16_t{});
  if (dtype.size() == 4) with_size(uint32_t{});
  if (dtype.size() == 8) with_size(uint64_t{});
}

Scalar scalar_of_word(uint64_t word, Dtype dtype);
// Floats take the nearest value. Nothing if the dtype has none for it.
std::optional<uint64_t> word_of_scalar(Scalar value, Dtype dtype);
uint64_t word_or_throw(Scalar value, Dtype dtype);

}  // namespace streak::array
