#include "formats/masks.hpp"

namespace streak::formats {

void check_mask_runs(size_t runs) {
  if (runs > max_mask_runs) fail(ErrorCode::limit_exceeded, "a mask has over {} runs", max_mask_runs);
}

void Mask::reorder(Order wanted) {
  if (std::exchange(order, wanted) == wanted || rows * columns == 0) return;
  // Rows are the columns of the transposed mask.
  Transposer transposer = wanted == Order::c ? Transposer{counts, rows, columns} : Transposer{counts, columns, rows};
  counts.clear();
  while (!transposer.is_done()) {
    transposer.next([&](bool set, uint64_t count) { append(counts, set, count); });
    check_mask_runs(counts.size());
  }
}

bool MaskParser::parse_more(FrameBuilder& out) {
  const auto put = [&](bool set, uint64_t count) {
    const auto value = static_cast<std::byte>(set);
    out.add_run(&value, count);
  };
  if (transposer_ && !transposer_->is_done()) {
    transposer_->next(put);
  } else if (next_run_ < counts_.size()) {
    for (; next_run_ < counts_.size() && !out.has_frame(); ++next_run_) put(next_run_ % 2 == 1, counts_[next_run_]);
  } else if (next_mask_ < stored_.size()) {
    const Shape& shape = arrays[next_mask_].shape;
    counts_ = counts_from_string(stored_[next_mask_++]);
    next_run_ = 0;
    if (order_ == Order::fortran && !is_only_tested)
      transposer_.emplace(std::exchange(counts_, {}), shape[0], shape[1]);
  } else {
    return false;
  }
  return true;
}

Mask MaskParser::mask(size_t index) const {
  const ArrayInfo& array = arrays[index];
  Mask mask{array.id, fields_of(index), array.shape[0], array.shape[1], order_, counts_from_string(stored_[index])};
  mask.json_members = json_members_of(index);
  // Some writers leave empty runs, which pycocotools would not.
  if (!mask.counts.empty() && std::find(mask.counts.begin() + 1, mask.counts.end(), 0) != mask.counts.end()) {
    const Counts given = std::exchange(mask.counts, {});
    for (size_t run = 0; run < given.size(); ++run) append(mask.counts, run % 2 == 1, given[run]);
  }
  return mask;
}

void MaskParser::note_fields(const Fields& fields) {
  for (const Field& field : fields) {
    if (all_fields.size() < max_fields && !find_field(all_fields, field.name)) all_fields.push_back(field);
  }
}

void MaskParser::add_mask(uint64_t rows, uint64_t columns, std::string counts, std::string id) {
  stored_.push_back(std::move(counts));
  arrays.push_back({.shape = {rows, columns}, .look = ArrayInfo::Look::mask, .id = std::move(id)});
}

}  // namespace streak::formats
