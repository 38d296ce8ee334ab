// A mask as the lengths of its runs, which alternate, and start with zeros.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "masks/coco_string.hpp"

namespace streak {

using Counts = std::vector<uint64_t>;

// Leaves no empty run but the first.
inline void append(Counts& counts, bool set, uint64_t count) {
  if (count == 0) return;
  while (counts.empty() || (counts.size() % 2 == 0) != set) counts.push_back(0);
  counts.back() += count;
}

// Takes a mask's counts one by one, and throws unless they cover it exactly. Its area must fit in 64 bits.
class CountChecker {
 public:
  CountChecker(uint64_t rows, uint64_t columns) : rows_{rows}, columns_{columns}, left_{rows * columns} {}

  void add(uint64_t count) {
    if (count > left_) refuse_overflow();
    left_ -= count;
  }
  void finish() const;

 private:
  [[noreturn]] void refuse_overflow() const;

  uint64_t rows_;
  uint64_t columns_;
  uint64_t left_;  // Counts down: a sum of claimed counts could wrap.
};

// For a mask in a file: throws unless each axis is within the limit. Returns their product.
uint64_t checked_area(uint64_t rows, uint64_t columns);
// Throws unless the counts cover such a mask exactly.
void check_counts(const Counts& counts, uint64_t rows, uint64_t columns);

// COCO's compressed string, which is also how masks are kept in memory.
template <class Range>
std::string counts_to_string(const Range& counts) {
  std::string text;
  for (size_t index = 0; index < counts.size(); ++index)
    coco_string::write_count(counts.data(), index, [&](char letter) { text += letter; });
  return text;
}

// `fault` is what `coco_string::read_counts` said of the text. Throws if that is anything.
void check_string(std::string_view text, std::string_view fault);
// Throws unless it is well formed.
Counts counts_from_string(std::string_view text);
// Throws unless it covers such a mask, as it stands or once it is out of base64, as nuImages has it. Returns that one.
std::string checked_counts(std::string_view text, uint64_t rows, uint64_t columns);

}  // namespace streak
