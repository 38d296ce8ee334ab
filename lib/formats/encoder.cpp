#include "formats/encoder.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "runs/frame.hpp"
#include "support/error.hpp"

namespace streak::formats {

uint64_t Output::flush() {
  sink_->write(held_);
  written_ += held_.size();
  held_.clear();
  return written_;
}

// A large piece is not copied.
void Output::spill(ByteView bytes) {
  flush();
  if (bytes.size() < 64 * KiB) {
    held_.assign(bytes.begin(), bytes.end());
    return;
  }
  sink_->write(bytes);
  written_ += bytes.size();
}

void RunEncoder::add(ByteView bytes) {
  size_t at = 0;
  for (; at < bytes.size() && partial_size_ > 0; ++at) add_byte(bytes[at]);
  while (bytes.size() - at >= width) {
    const ByteView later = bytes.subspan(at + width);
    const auto alike = common_prefix(later, bytes.subspan(at));
    const size_t count = alike < width ? 1 : 1 + alike / width;
    extend(&bytes[at], count);
    at += count * width;
  }
  for (; at < bytes.size(); ++at) add_byte(bytes[at]);
}

void RunEncoder::add_repeated(ByteView pattern, uint64_t size) {
  if (partial_size_ == 0 && pattern.size() == width && size % width == 0) {
    extend(pattern.data(), size / width);
    return;
  }
  const Fill fill{pattern, size};
  const ByteView period = fill.pattern();
  uint64_t at = 0;
  for (; at < size && partial_size_ > 0; ++at) add_byte(period[at % period.size()]);
  if (const uint64_t count = (size - at) / width; count > 0 && width % period.size() == 0) {
    std::array<std::byte, max_width> item{};
    repeat_into(item, fill.part(at, width).pattern());
    extend(item.data(), count);
    at += count * width;
  }
  for (; at < size; ++at) add_byte(period[at % period.size()]);
}

void RunEncoder::finish() {
  if (partial_size_ > 0)
    fail(ErrorCode::invalid_argument, "the data ends {} bytes into an item of {}", partial_size_, width);
  if (count_ > 0) put_run(ByteView{value_}.first(width), std::exchange(count_, 0));
}

void RunEncoder::add_byte(std::byte byte) {
  partial_[partial_size_++] = byte;
  if (partial_size_ < width) return;
  partial_size_ = 0;
  extend(partial_.data(), 1);
}

void RunEncoder::extend(const std::byte* item, uint64_t count) {
  if (count_ > 0 && (item[0] != value_[0] || !std::equal(item + 1, item + width, value_.begin() + 1))) {
    put_run(ByteView{value_}.first(width), std::exchange(count_, 0));
  }
  if (count_ == 0) std::copy_n(item, width, value_.begin());
  count_ += count;
}

}  // namespace streak::formats
