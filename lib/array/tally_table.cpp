#include "array/tally_table.hpp"

namespace streak::array {

void TallyTable::move_to(std::vector<Tally>& tallies) {
  for (Tally& slot : slots_) {
    if (slot.count > 0) tallies.push_back(std::exchange(slot, {}));
  }
  used_ = 0;
}

Tally& TallyTable::slot_for(uint64_t a, uint64_t b) {
  size_t at = value_hash(a, b) >> shift_;
  while (slots_[at].count > 0 && (slots_[at].a != a || slots_[at].b != b)) at = (at + 1) & (slots_.size() - 1);
  return slots_[at];
}

Tally& TallyTable::find_or_insert(uint64_t a, uint64_t b) {
  if (Tally& slot = slot_for(a, b); slot.count > 0) return slot;
  // A small table stays sparse, so that the first probe nearly always hits.
  constexpr size_t cached_slots = 16 * KiB;
  if (++used_ > slots_.size() / (slots_.size() < cached_slots ? 8 : 2)) {
    const std::vector<Tally> old = std::exchange(slots_, std::vector<Tally>(2 * slots_.size()));
    --shift_;
    for (const Tally& each : old) {
      if (each.count > 0) slot_for(each.a, each.b) = each;
    }
  }
  return slot_for(a, b) = {a, b, 0};
}

}  // namespace streak::array
