// Compares and cleans up segmentations on their runs. See streak-operations(3).
//
// Each function takes Arrays, or CudaArrays of one device, and works where they are. Value 0 is the background. This is
// plain C++: it needs neither nvcc nor CUDA's headers.
#pragma once

#include <concepts>
#include <variant>

#include <streak/array.hpp>

namespace streak {

template <class A>
concept AnyArray = std::same_as<A, Array> || std::same_as<A, CudaArray>;

// A pair of values, and at how many places two arrays have it.
struct Overlap {
  Scalar a;
  Scalar b;
  std::uint64_t count = 0;
};

// Each pair that occurs, sorted.
template <AnyArray A>
std::vector<Overlap> overlap(const A& a, const A& b);

struct CompareOptions {
  std::optional<std::vector<Scalar>> labels = std::nullopt;   // By default, each value but 0 that either array has.
  bool surface = false;                                       // Also measure the distances between surfaces.
  double tolerance = 1;                                       // For `nsd`.
  std::optional<std::vector<double>> spacing = std::nullopt;  // By default, the truth's.
};

// Of one label. If both arrays lack it, every score is NaN.
struct Scores {
  Scalar label;
  std::uint64_t truth = 0;  // These three count items.
  std::uint64_t prediction = 0;
  std::uint64_t both = 0;
  double dice = 0;
  double iou = 0;
  // NaN without `surface`. If one array lacks the label, the distances are infinite and `nsd` is 0.
  double hd = 0;
  double hd95 = 0;
  double assd = 0;
  double nsd = 0;
};

template <AnyArray A>
std::vector<Scores> compare(const A& truth, const A& prediction, const CompareOptions& options = {});

// Along how many axes at once two neighbours may differ: 1 joins items by their faces. By default corners join too.
using Connectivity = std::optional<int>;

// Numbers the connected sets of equal values from 1, by their first items in C order, as int32.
template <AnyArray A>
A components(const A& a, Connectivity connectivity = {});
// Of each label. In a tie, the first in C order stays.
template <AnyArray A>
A keep_largest(const A& a, Connectivity connectivity = {});
// Components of fewer items become 0.
template <AnyArray A>
A remove_small(const A& a, std::uint64_t min_size, Connectivity connectivity = {});
// A set of 0s that reaches no edge, and has only one value around it, takes that value.
template <AnyArray A>
A fill_holes(const A& a);
// Index i of m takes index floor((i + 0.5) n / m) of n.
template <AnyArray A>
A resize(const A& a, const std::vector<std::uint64_t>& shape);

// A number beside arrays. Like a Python number in NumPy, it takes their dtype if that is of its kind.
struct Number {
  Number(bool number) : value{number ? 1.0L : 0.0L}, kind{'b'} {}
  template <class T>
    requires std::is_arithmetic_v<T>
  Number(T number) : value{static_cast<long double>(number)}, kind{std::is_integral_v<T> ? 'i' : 'f'} {}

  long double value;
  char kind;
};

// An array of the first argument's shape, or of no axes; or a number.
template <class A>
using Operand = std::type_identity_t<std::variant<A, Number>>;

enum class Operator : std::uint8_t {
  equal,
  not_equal,
  less,
  less_equal,
  greater,
  greater_equal,
  bitwise_and,
  bitwise_or,
  bitwise_xor
};

// The rest works item by item, with NumPy's dtypes.
template <AnyArray A>
A where(const A& mask, const Operand<A>& x, const Operand<A>& y);
// It throws for a float that an integer dtype cannot hold.
template <AnyArray A>
A astype(const A& a, Dtype dtype);
template <AnyArray A>
A apply(const A& a, Operator op, const Operand<A>& b);

// clang-format off
template <AnyArray A> A operator==(const A& a, const Operand<A>& b) { return streak::apply(a, Operator::equal, b); }
template <AnyArray A> A operator!=(const A& a, const Operand<A>& b) { return streak::apply(a, Operator::not_equal, b); }
template <AnyArray A> A operator<(const A& a, const Operand<A>& b) { return streak::apply(a, Operator::less, b); }
template <AnyArray A> A operator<=(const A& a, const Operand<A>& b) { return streak::apply(a, Operator::less_equal, b); }
template <AnyArray A> A operator>(const A& a, const Operand<A>& b) { return streak::apply(a, Operator::greater, b); }
template <AnyArray A> A operator>=(const A& a, const Operand<A>& b) { return streak::apply(a, Operator::greater_equal, b); }
template <AnyArray A> A operator&(const A& a, const Operand<A>& b) { return streak::apply(a, Operator::bitwise_and, b); }
template <AnyArray A> A operator|(const A& a, const Operand<A>& b) { return streak::apply(a, Operator::bitwise_or, b); }
template <AnyArray A> A operator^(const A& a, const Operand<A>& b) { return streak::apply(a, Operator::bitwise_xor, b); }
// clang-format on

template <AnyArray A>
A operator~(const A& a) {
  const Dtype dtype = a.dtype();
  if (dtype.kind() == 'b') return a ^ true;
  return dtype.kind() == 'u' ? a ^ (UINT64_MAX >> (64 - 8 * dtype.size())) : a ^ -1;
}

}  // namespace streak
