#pragma once

#include "array/ops/executor.hpp"
#include "runs/items.hpp"

namespace streak::array {

// Adds up a count for each pair of numbers, on one thread of the host. It is a hash table with linear probing.
class alignas(64) TallyTable {
 public:
  // The count is not 0, which marks a free slot.
  void add(uint64_t a, uint64_t b, uint64_t count) {
    Tally* slot = &slots_[value_hash(a, b) >> shift_];
    if (slot->a != a || slot->b != b || slot->count == 0) [[unlikely]]
      slot = &find_or_insert(a, b);
    slot->count += count;
  }

  // It is then empty, and keeps its size.
  void move_to(std::vector<Tally>& tallies);

 private:
  Tally& slot_for(uint64_t a, uint64_t b);
  Tally& find_or_insert(uint64_t a, uint64_t b);

  int shift_ = 64 - 8;
  std::vector<Tally> slots_ = std::vector<Tally>(size_t{1} << (64 - shift_));
  size_t used_ = 0;
};

}  // namespace streak::array
