// The host's part of comparing: it turns counts of pairs into tables.
#pragma once

#include "array/ops/executor.hpp"
#include "array/ops/specs.hpp"

namespace streak::array {

// Each pair once, sorted by the values of these dtypes.
std::vector<Tally> sorted(const std::vector<Tally>& tallies, Dtype a, Dtype b);

// As `overlap`, with the values as words.
template <AnyArray A>
std::vector<Tally> overlap_of_words(const A& a, const A& b);

// A new word for an old one.
struct Replacement {
  uint64_t from;
  uint64_t to;
};

// How many surface items lie at each distance. `a` is the label's number, and `b` the squared distance, as a double.
struct SurfaceDistances {
  std::vector<Tally> shared;  // They lie at the distance 0, from both sides.
  std::vector<Tally> from_truth;
  std::vector<Tally> from_prediction;
};

class ScoreTable {
 public:
  // From the overlap. The options must outlive it.
  ScoreTable(const std::vector<Tally>& pairs, Dtype truth, Dtype prediction, const CompareOptions& options);

  // The labels that are scored and that both arrays have are numbered from 1, up to this.
  size_t common_labels() const { return common_.size(); }
  // Those numbers, for the labels as words of this dtype, sorted by the words.
  std::vector<Replacement> numbers(Dtype dtype) const;
  void add(const SurfaceDistances& distances);

  std::vector<Scores> rows() const;

 private:
  const CompareOptions* options_;
  std::vector<Scores> scores_;  // Of each label that either array has, sorted.
  std::vector<size_t> common_;  // In those.
};

// Along each axis: the options', or else the truth's. Throws if any of the options is wrong.
std::vector<double> checked_spacing(const CompareOptions& options, const ArraySpec& truth);

}  // namespace streak::array
