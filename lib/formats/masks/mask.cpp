#include "formats/masks/mask.hpp"

#include "spec/record.hpp"

namespace streak::formats {
namespace {

// For counts that go along an axis of `height` first.
void start_transposing(Transposer& transposer, const Counts& counts, uint64_t height, uint64_t width) {
  transposer.start(height, width, counts.size(), [&](const auto& visit) {
    for (size_t run = 0; run < counts.size(); ++run) visit(run % 2, counts[run]);
  });
}

}  // namespace

void check_mask_runs(size_t runs) {
  if (runs > max_mask_runs) fail(ErrorCode::limit_exceeded, "a mask has over {} runs", max_mask_runs);
}

void Mask::reorder(Order wanted) {
  if (std::exchange(order, wanted) == wanted || rows * columns == 0) return;
  Transposer transposer;
  start_transposing(transposer, counts, wanted == Order::c ? rows : columns, wanted == Order::c ? columns : rows);
  for (counts.clear(); !transposer.is_done(); check_mask_runs(counts.size()))
    transposer.next([&](uint64_t value, uint64_t count) { append(counts, value != 0, count); });
}

RunSourcePtr MaskParser::next_array(Pass& pass, bool /*takes_streams*/) {
  if (next_mask_ == arrays.size()) return nullptr;
  ArraySpec spec = full_spec(next_mask_);
  spec.order = order_;
  pass.advance(spec.items_size());
  RunTable table;
  for (auto value = std::byte{0}; const uint64_t count : counts_from_string(stored_[next_mask_++])) {
    table.add({&value, 1}, count);
    value ^= std::byte{1};
  }
  return source_of(std::move(spec), std::move(table));
}

void MaskParser::scan_attributes() {
  if (arrays.size() == 1) {
    arrays[0] = full_spec(0);
    return;
  }
  std::vector<Attributes> entries(arrays.size());
  for (size_t index = 0; index < arrays.size(); ++index)
    entries[index] = to_record(full_spec(index), HeaderKind::record);
  set_attribute(attributes, attribute::entries, std::move(entries));
}

// The pixels may then come in any order.
void MaskParser::test(Pass& pass) {
  order_ = Order::c;
  Parser::test(pass);
}

Mask MaskParser::mask(size_t index) const {
  const ArraySpec& spec = arrays[index];
  Mask mask{attribute_or_empty<std::string>(spec.attributes, attribute::id),
            fields_of(index),
            spec.shape[0],
            spec.shape[1],
            order_,
            counts_from_string(stored_[index]),
            json_members_of(index)};
  // Some writers leave empty runs, which pycocotools would not.
  if (!mask.counts.empty() && std::find(mask.counts.begin() + 1, mask.counts.end(), 0) != mask.counts.end()) {
    const Counts given = std::exchange(mask.counts, {});
    for (size_t run = 0; run < given.size(); ++run) append(mask.counts, run % 2 == 1, given[run]);
  }
  return mask;
}

void MaskParser::add_mask(uint64_t rows, uint64_t columns, std::string counts, std::string id) {
  stored_.push_back(std::move(counts));
  ArraySpec& spec = arrays.emplace_back(ArraySpec{.shape = {rows, columns}, .kind = ArrayKind::instance});
  if (!id.empty()) spec.attributes.push_back({attribute::id, std::move(id)});
}

ArraySpec MaskParser::full_spec(size_t index) const {
  ArraySpec spec = arrays[index];
  set_fields(spec.attributes, attribute::fields, fields_of(index));
  set_fields(spec.attributes, attribute::members, json_members_of(index));
  return spec;
}

bool MaskParser::add_more(FrameBuilder& out) {
  const auto put = [&](uint64_t bit, uint64_t count) {
    const auto value = static_cast<std::byte>(bit);
    out.add_run(&value, count);
  };
  if (!transposer_.is_done()) {
    transposer_.next(put);
  } else if (next_run_ < counts_.size()) {
    for (; next_run_ < counts_.size() && !out.has_frame(); ++next_run_) put(next_run_ % 2, counts_[next_run_]);
  } else if (next_mask_ < stored_.size()) {
    const Shape& shape = arrays[next_mask_].shape;
    counts_ = counts_from_string(stored_[next_mask_++]);
    next_run_ = 0;
    if (order_ == Order::fortran) start_transposing(transposer_, std::exchange(counts_, {}), shape[0], shape[1]);
  } else {
    return false;
  }
  return true;
}

}  // namespace streak::formats
