// Every operation's template, once, for the files that compile them for the host and for a GPU, or stand in for that.
#pragma once

#include "array/ops/tallies.hpp"
#include "array/ops/value_map.hpp"

// NOLINTBEGIN(bugprone-macro-parentheses): A is a type.
#define STREAK_FOR_EACH_OPERATION(A, DO)                                     \
  DO(std::vector<array::Tally> array::overlap_of_words(const A&, const A&))  \
  DO(A array::map_runs(const A&, const array::ValueMap&))                    \
  DO(std::vector<Overlap> overlap(const A&, const A&))                       \
  DO(std::vector<Scores> compare(const A&, const A&, const CompareOptions&)) \
  DO(A components(const A&, Connectivity))                                   \
  DO(A keep_largest(const A&, Connectivity))                                 \
  DO(A remove_small(const A&, uint64_t, Connectivity))                       \
  DO(A fill_holes(const A&))                                                 \
  DO(A resize(const A&, const Shape&))                                       \
  DO(A where(const A&, const Operand<A>&, const Operand<A>&))                \
  DO(A astype(const A&, Dtype))                                              \
  DO(A apply(const A&, Operator, const Operand<A>&))
// NOLINTEND(bugprone-macro-parentheses)

#define STREAK_INSTANTIATE(...) template __VA_ARGS__;
