// An array's dtype, order and slices, and the value of one item. See streak-arrays(3).
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace streak {

// One of NumPy's numeric types, or bool.
class Dtype {
 public:
  Dtype() = default;  // uint8.
  // By NumPy's name or code for it, such as "float32", "u1" or ">i2". Throws for any other.
  explicit Dtype(std::string_view name);

  // 'b', 'i', 'u', 'f' or 'c'.
  constexpr char kind() const { return kind_; }
  constexpr std::size_t size() const { return size_; }
  constexpr bool is_big_endian() const { return is_big_endian_; }
  // As NumPy's `dtype.str`, such as "<u2".
  std::string str() const;

  bool operator==(const Dtype&) const = default;

 private:
  char kind_ = 'u';
  std::uint8_t size_ = 1;
  bool is_big_endian_ = false;
};

// In C order the last index is the fastest, and in Fortran order the first.
enum class Order : std::uint8_t { c, fortran };

// So many indices of one axis, from `start` on. All of them must lie inside it.
struct Slice {
  std::uint64_t start = 0;
  std::uint64_t count = 1;
  std::int64_t step = 1;
};

// The value of an item of any Dtype, exactly. Any number converts to it.
struct Scalar {
  Scalar(long double real_part = 0, long double imag_part = 0) : real{real_part}, imag{imag_part} {}

  bool operator==(const Scalar&) const = default;

  long double real;
  long double imag;
};

}  // namespace streak
