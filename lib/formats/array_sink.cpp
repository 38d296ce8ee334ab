#include "formats/array_sink.hpp"

#include "runs/frame.hpp"

namespace streak::formats {

void ArraySink::write(ByteView bytes) {
  if (chosen_ == nullptr) {
    const size_t size = std::min(bytes.size(), max_header_bytes - held_.size());
    std::ranges::copy(std::exchange(bytes, bytes.subspan(size)).first(size), std::back_inserter(held_));
    if (held_.size() < max_header_bytes) return;
    start(held_);
  }
  pass_on(bytes);
}

bool ArraySink::write_repeated(ByteView pattern, uint64_t size) {
  if (chosen_ == nullptr) {
    std::vector<std::byte> first_bytes = held_;
    if (size < max_header_bytes) return false;
    first_bytes.resize(max_header_bytes);
    repeat_into(std::span{first_bytes}.subspan(held_.size()), pattern);
    start(first_bytes);
  }
  const bool is_wanted = position_ >= wanted_.start && size <= end_of(wanted_) - std::min(position_, end_of(wanted_));
  const bool is_taken = is_wanted && chosen_->write_repeated(pattern, size);
  position_ += is_taken ? size : 0;
  return is_taken;
}

void ArraySink::finish() {
  if (chosen_ == nullptr) start(held_);
  if (plan_.array && plan_.is_one_row) plan_.array->shape = {position_ / plan_.array->sample_bytes};
  check_size();
  if (items_) items_->finish();
  if (gzip_) gzip_->finish();
  if (plan_.array && plan_.is_one_row) destination_->finish(npy_header(*plan_.array));
}

void ArraySink::start(ByteView first_bytes) {
  plan_ = planner_.plan(first_bytes);
  chosen_ = &destination_->open(plan_.is_one_row);
  if (plan_.zips) chosen_ = &gzip_.emplace(*chosen_);
  if (plan_.array) {
    const auto& own = plan_.own_header;
    items_ = make_item_writer(planner_.suffix(), *plan_.array, planner_.settings(), *chosen_);
    if (own && own->scaling) items_ = with_scaling(*own, std::move(items_));
    chosen_ = items_.get();
    if (!plan_.is_one_row)
      wanted_ = own ? io::Range{own->header_size, own->items_size()} : io::Range{0, plan_.array->size()};
  }
  pass_on(held_);
}

void ArraySink::pass_on(ByteView bytes) {
  const uint64_t before = std::exchange(position_, position_ + bytes.size());
  const size_t size = size_within(wanted_, position_) - size_within(wanted_, before);
  if (size > 0) chosen_->write(bytes.subspan(std::max(wanted_.start, before) - before, size));
}

void ArraySink::check_size() const {
  if (plan_.own_header) {
    plan_.own_header->check_file_size(position_);
  } else if (plan_.array && position_ != plan_.array->size()) {
    fail(ErrorCode::invalid_argument, "it holds {} bytes, but the shape {} takes {}", position_,
         shape_text(plan_.array->shape), plan_.array->size());
  }
}

}  // namespace streak::formats
