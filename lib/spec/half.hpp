// NumPy's float16, on the host or a GPU.
#pragma once

#include <cmath>
#include <limits>

#include "support/thread_group.hpp"

namespace streak {

inline constexpr int half_digits = 10;  // After the point.
inline constexpr int half_least_exponent = -14;
inline constexpr uint64_t half_sign = 0x8000;
inline constexpr uint64_t half_infinity = 0x7C00;

STREAK_HOST_DEVICE inline double from_half(uint64_t bits) {
  const uint64_t magnitude = bits & ~half_sign;
  if (magnitude > half_infinity) return std::numeric_limits<double>::quiet_NaN();
  // Subnormal numbers have the scale of the least normal ones, without the leading 1.
  const uint64_t octave = max_of(magnitude >> half_digits, 1) - 1;
  const double size = magnitude == half_infinity
                          ? std::numeric_limits<double>::infinity()
                          : std::ldexp(static_cast<double>(magnitude - (octave << half_digits)),
                                       static_cast<int>(octave) + half_least_exponent - half_digits);
  return (bits & half_sign) != 0 ? -size : size;
}

template <class Real>
STREAK_HOST_DEVICE uint64_t to_half(Real value) {
  if (std::isnan(value)) return half_infinity | half_infinity >> 1;
  const Real size = min_of(std::fabs(value), 65536);
  const int exponent = size == 0 ? half_least_exponent : max_of(std::ilogb(size), half_least_exponent);
  const auto steps = static_cast<uint64_t>(std::llrint(std::ldexp(size, half_digits - exponent)));
  return (std::signbit(value) ? half_sign : 0) +
         (static_cast<uint64_t>(exponent - half_least_exponent) << half_digits) + steps;
}

}  // namespace streak
