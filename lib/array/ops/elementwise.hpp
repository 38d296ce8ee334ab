// `where`, `astype` and the operators.
#pragma once

#include "array/ops/windows.hpp"

namespace streak {
namespace array {

struct TypedRuns {
  Dtype dtype;
  OwnedSpan<Run> runs;
};

// Returns its dtype. A number gets the one that is given.
template <class A>
Dtype add_operand(Executor<A>& executor, Windows<A>& windows, const Operand<A>& operand, const ArraySpec& first,
                  Dtype of_number) {
  if (const auto* number = std::get_if<Number>(&operand)) {
    windows.add_constant(word_or_throw(number->value, of_number));
    return of_number;
  }
  const A& array = std::get<A>(operand);
  const ArraySpec spec = operand_spec(array);
  if (spec.shape.empty()) {
    windows.add_constant(executor.download(load_values(executor, array, spec, spec.order).span)[0].value);
  } else {
    check_aligned(first, spec);
    windows.add(array, spec);
  }
  return spec.dtype;
}

// The first argument's spec. If that has no place in space, it takes the operand's, with which it is aligned.
template <class A>
ArraySpec placed_like(ArraySpec first, const Operand<A>& operand) {
  const A* other = std::get_if<A>(&operand);
  return other != nullptr && !other->shape().empty() ? with_place_of(std::move(first), operand_spec(*other)) : first;
}

template <class T>
constexpr bool holds(T a, Operator op, T b) {
  if (op == Operator::equal || op == Operator::not_equal) return (a == b) == (op == Operator::equal);
  if (op == Operator::less || op == Operator::less_equal) return op == Operator::less ? a < b : a <= b;
  return op == Operator::greater ? a > b : a >= b;
}

STREAK_HOST_DEVICE inline uint64_t apply_to_words(uint64_t a, Dtype type_a, Operator op, uint64_t b, Dtype type_b) {
  if (op == Operator::bitwise_and) return a & b;
  if (op == Operator::bitwise_or) return a | b;
  if (op == Operator::bitwise_xor) return a ^ b;
  if (type_a.kind() == 'f' || type_b.kind() == 'f') return holds(real_of(a, type_a), op, real_of(b, type_b)) ? 1 : 0;
  const int sign_a = type_a.kind() == 'i' && a >= sign_bit ? -1 : 0;
  const int sign_b = type_b.kind() == 'i' && b >= sign_bit ? -1 : 0;
  return static_cast<uint64_t>(sign_a == sign_b ? holds(a, op, b) : holds(sign_a, op, sign_b));
}

// The operand's values as `dtype` where the mask is `wanted`, and 0 elsewhere.
template <class A>
OwnedSpan<Run> select(Executor<A>& executor, const TypedRuns& mask, bool wanted, const TypedRuns& operand,
                      Dtype dtype) {
  const Dtype of_mask = mask.dtype;
  const Dtype from = operand.dtype;
  return merge(
      executor, mask.runs, RunSpan{operand.runs}, STREAK_LAMBDA(uint64_t condition, uint64_t word) {
        return is_true(condition, of_mask) == wanted ? cast(word, from, dtype) : 0;
      });
}

template <class A>
Dtype result_type(const Operand<A>& x, const Operand<A>& y) {
  const auto own = [](const Operand<A>& operand, Dtype other) {
    const auto* number = std::get_if<Number>(&operand);
    return number != nullptr ? dtype_beside(*number, other) : operand_spec(std::get<A>(operand)).dtype;
  };
  const Dtype of_y = own(y, own(x, Dtype{"bool"}));
  return result_type(own(x, of_y), of_y);
}

}  // namespace array

template <AnyArray A>
A where(const A& mask, const Operand<A>& x, const Operand<A>& y) {
  using namespace array;
  const ArraySpec spec = operand_spec(mask);
  const Dtype dtype = result_type<A>(x, y);
  if (x.index() == 0 && y.index() == 0 && !std::get<A>(x).shape().empty() && !std::get<A>(y).shape().empty())
    check_aligned(operand_spec(std::get<A>(x)), operand_spec(std::get<A>(y)));
  Executor<A> executor{mask};
  Windows<A> windows{executor, spec};
  windows.add(mask, spec);
  const Dtype type_x = add_operand(executor, windows, x, spec, dtype);
  const Dtype type_y = add_operand(executor, windows, y, spec, dtype);
  const auto either = STREAK_LAMBDA(uint64_t a, uint64_t b) { return a | b; };
  return executor.store(with_unrelated_values(placed_like<A>(placed_like<A>(spec, x), y), dtype), [&] {
    const auto runs = windows.next();
    const TypedRuns condition{spec.dtype, runs[0]};
    const auto chosen = select(executor, condition, true, {type_x, runs[1]}, dtype);
    const auto others = select(executor, condition, false, {type_y, runs[2]}, dtype);
    return merge(executor, chosen, RunSpan{others}, either);
  });
}

template <AnyArray A>
A astype(const A& a, Dtype dtype) {
  using namespace array;
  const ArraySpec spec = operand_spec(a);
  const Dtype from = spec.dtype;
  check_fits_word(dtype);
  Executor<A> executor{a};
  Windows<A> windows{executor, spec};
  windows.add(a, spec);
  const auto is_refused = STREAK_LAMBDA(uint64_t word) { return !can_cast(word, from, dtype); };
  const auto convert = STREAK_LAMBDA(uint64_t word) { return cast(word, from, dtype); };
  return executor.store(with_new_values(spec, dtype), [&] {
    const OwnedSpan<Run> runs = windows.next()[0];
    if (const auto word = from.kind() == 'f' ? find_value(executor, runs, is_refused) : std::nullopt)
      refuse_cast(*word, dtype);
    return transform(executor, runs, convert);
  });
}

template <AnyArray A>
A apply(const A& a, Operator op, const Operand<A>& b) {
  using namespace array;
  const ArraySpec spec = operand_spec(a);
  const Dtype type_a = spec.dtype;
  Executor<A> executor{a};
  Dtype of_number;
  if (const auto* number = std::get_if<Number>(&b))
    of_number = op < Operator::bitwise_and ? dtype_to_compare(*number, type_a) : dtype_beside(*number, type_a);
  Windows<A> windows{executor, spec};
  windows.add(a, spec);
  const Dtype type_b = add_operand(executor, windows, b, spec, of_number);
  const ArraySpec result = with_new_values(placed_like<A>(spec, b), result_type(type_a, op, type_b));
  const auto combine = STREAK_LAMBDA(uint64_t x, uint64_t y) { return apply_to_words(x, type_a, op, y, type_b); };
  return executor.store(result, [&] {
    const auto runs = windows.next();
    return merge(executor, runs[0], RunSpan{runs[1]}, combine);
  });
}

}  // namespace streak
