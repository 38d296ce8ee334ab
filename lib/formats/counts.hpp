// A mask as the lengths of its runs, which alternate, and start with zeros.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace streak::formats {

using Counts = std::vector<uint64_t>;

// Leaves no empty run but the first.
inline void append(Counts& counts, bool set, uint64_t count) {
  if (count == 0) return;
  while (counts.empty() || (counts.size() % 2 == 0) != set) counts.push_back(0);
  counts.back() += count;
}

// Throws unless the sides are within the limit. Returns their product.
uint64_t checked_area(uint64_t rows, uint64_t columns);
// Throws unless the counts cover such a mask exactly.
void check_counts(const Counts& counts, uint64_t rows, uint64_t columns);

// COCO's compressed string, which is also how masks are kept in memory.
std::string counts_to_string(std::span<const uint64_t> counts);
// Throws unless it is well formed.
Counts counts_from_string(std::string_view text);
// Throws unless it covers such a mask, as it stands or once it is out of base64, as nuImages has it. Returns that one.
std::string checked_counts(std::string_view text, uint64_t rows, uint64_t columns);

}  // namespace streak::formats
