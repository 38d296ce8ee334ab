// Every operation's result as text, so that two ways of running them can be compared.
#pragma once

#include <streak/cuda.hpp>
#include <streak/operations.hpp>

#include "helpers/array.hpp"

namespace streak::test {

struct LabelPair {
  Array a;
  Array b;
  std::string description;
};

// Of up to three axes, from noise to blocks, in any integer dtype and either order.
LabelPair random_labels(uint64_t seed, uint64_t most_length, const Options& options = {});

std::string digest_of(const Array& array);
std::string digest_of(const std::vector<Overlap>& table);
std::string digest_of(const std::vector<Scores>& table);

// `to_host` gives an Array of an A.
template <AnyArray A, class ToHost>
std::vector<std::string> results_of(const A& a, const A& b, const ToHost& to_host) {
  std::vector<std::string> results{digest_of(overlap(a, b)), digest_of(compare(a, b, {.surface = true}))};
  const Indices other_shape(a.shape().size(), 23);
  for (const A& each :
       {components(a), components(b, 1), keep_largest(a, 1), remove_small(b, 4), fill_holes(a), resize(a, other_shape),
        where(a > 1, b, 0), ~(a == b), astype(b, Dtype{"f4"}), a.remap({{1, 2}}), a.mask(2)})
    results.push_back(digest_of(to_host(each)));
  return results;
}

inline std::vector<std::string> results_of(const LabelPair& pair) {
  return results_of(pair.a, pair.b, std::identity{});
}

}  // namespace streak::test
