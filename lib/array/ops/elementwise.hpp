// `where`, `astype` and the operators.
#pragma once

#include "array/ops/load.hpp"

namespace streak {
namespace array {

struct TypedRuns {
  Dtype dtype;
  OwnedSpan<Run> runs;
};

// Over the items of `first`, and in its order. A number gets the dtype that is given.
template <class A>
TypedRuns load_operand(Executor<A>& executor, const Operand<A>& operand, const ArraySpec& first, Dtype of_number) {
  const uint64_t items = first.item_count();
  if (const auto* number = std::get_if<Number>(&operand))
    return {of_number, filled(executor, 1, Run{items, word_of_number(*number, of_number)})};
  const ArraySpec spec = operand_spec(std::get<A>(operand));
  if (!spec.shape.empty()) check_aligned(first, spec);
  const auto runs = load_values(executor, std::get<A>(operand), spec, first.order);
  if (!spec.shape.empty()) return {spec.dtype, runs};
  const RunSpan one = runs;
  return {spec.dtype, tabulate<Run>(executor, 1, STREAK_LAMBDA(size_t) { return Run{items, one[0].value}; })};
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
  const TypedRuns condition{spec.dtype, load_values(executor, mask, spec, spec.order)};
  const auto chosen = select(executor, condition, true, load_operand(executor, x, spec, dtype), dtype);
  const auto others = select(executor, condition, false, load_operand(executor, y, spec, dtype), dtype);
  return executor.store(
      with_unrelated_values(placed_like<A>(placed_like<A>(spec, x), y), dtype),
      merge(executor, chosen, RunSpan{others}, STREAK_LAMBDA(uint64_t a, uint64_t b) { return a | b; }));
}

template <AnyArray A>
A astype(const A& a, Dtype dtype) {
  using namespace array;
  const ArraySpec spec = operand_spec(a);
  const Dtype from = spec.dtype;
  check_fits_word(dtype);
  Executor<A> executor{a};
  const OwnedSpan<Run> runs = load_values(executor, a, spec, spec.order);
  if (from.kind() == 'f') {
    const auto word = find_value(executor, runs, STREAK_LAMBDA(uint64_t each) { return !can_cast(each, from, dtype); });
    if (word) refuse_cast(*word, dtype);
  }
  return executor.store(with_new_values(spec, dtype),
                        transform(executor, runs, STREAK_LAMBDA(uint64_t word) { return cast(word, from, dtype); }));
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
  const TypedRuns other = load_operand(executor, b, spec, of_number);
  const Dtype type_b = other.dtype;
  const ArraySpec result = with_new_values(placed_like<A>(spec, b), result_type(type_a, op, type_b));
  const auto combine = STREAK_LAMBDA(uint64_t x, uint64_t y) { return apply_to_words(x, type_a, op, y, type_b); };
  return executor.store(result,
                        merge(executor, load_values(executor, a, spec, spec.order), RunSpan{other.runs}, combine));
}

}  // namespace streak
