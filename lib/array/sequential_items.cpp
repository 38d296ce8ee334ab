#include "array/sequential_items.hpp"

#include "support/error.hpp"

namespace streak::array {

SequentialItems::SequentialItems(const std::function<RunSourcePtr(pipeline::Pass&)>& open, const Options& options)
    : options_{options}, pass_{options}, source_{open(pass_)} {}

void SequentialItems::read(uint64_t offset, std::span<std::byte> out) {
  read_frames(offset, out, [this](uint64_t at) { return frame_at(at); });
}

std::shared_ptr<const IndexedFrame> SequentialItems::frame_at(uint64_t offset) {
  while (offset >= end_) {
    const auto frame = source_->next();
    if (!frame) fail(ErrorCode::corrupt, "it holds less than its shape does");
    const uint64_t start = std::exchange(end_, end_ + plain_size(*frame));
    if (offset < end_) frame_ = std::make_shared<const IndexedFrame>(*frame, start);
  }
  if (!frame_->holds(offset)) throw std::logic_error{"the items are not read in order"};
  return frame_;
}

void SequentialItems::finish() {
  while (source_->next()) {
  }
}

}  // namespace streak::array
