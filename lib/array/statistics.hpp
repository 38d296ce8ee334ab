// What is known of each of an array's values, from its runs.
#pragma once

#include "array/position.hpp"
#include "array/stored_array.hpp"
#include "support/lazy.hpp"

namespace streak::array {

// Of many labels, the extents take several times the time and memory of the counts. So they are found only on demand.
enum class Detail : uint8_t { counts, extents };

// The columns as Array has them, sorted by the labels.
struct LabelTable {
  // The spec is that of the values.
  LabelTable(const ArraySpec& spec, std::vector<std::byte> sorted_items, LabelTotals totals);

  Dtype dtype;
  std::vector<std::byte> items;
  std::vector<uint64_t> counts;
  std::vector<double> centroids;  // These two are empty without the extents.
  std::vector<uint64_t> bounding_boxes;
};

// Keeps an array's tables, each from its first use on. Any thread may call it.
class Statistics {
 public:
  explicit Statistics(std::function<LabelTable(Detail)> count) : count_{std::move(count)} {}

  const LabelTable& table(Detail detail);
  const std::vector<Scalar>& labels();
  // A label's place among them. Throws unless it has an item with the number k.
  size_t rank_to_locate(const ArraySpec& spec, Scalar label, uint64_t k);

 private:
  std::function<LabelTable(Detail)> count_;
  Lazy<LabelTable> with_counts_;
  Lazy<LabelTable> with_extents_;
  Lazy<std::vector<Scalar>> labels_;
};

// In one pass, whose memory follows the number of labels.
LabelTable count_labels(const StoredArray& array, Detail detail);

}  // namespace streak::array
