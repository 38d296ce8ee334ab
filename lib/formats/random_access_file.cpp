#include "formats/random_access_file.hpp"

#include <cstdio>

namespace streak::formats {

uint64_t RandomAccessFile::seek(uint64_t offset, int origin) {
  if (origin != SEEK_SET) offset += origin == SEEK_CUR ? position_ : size();
  return position_ = offset;
}

size_t RandomAccessFile::read(void* to, size_t size) noexcept try {
  if (size == 1 && position_ - held_start_ < held_.size()) {
    *static_cast<std::byte*>(to) = held_[position_++ - held_start_];
    return 1;
  }
  const std::span out{static_cast<std::byte*>(to), io::size_within({position_, size}, this->size())};
  if (out.empty()) return 0;
  writer_ != nullptr ? writer_->written().read(position_, out) : read_source(out);
  position_ += out.size();
  return out.size();
} catch (...) {
  failure_ = std::current_exception();
  return 0;
}

void RandomAccessFile::read_source(std::span<std::byte> out) {
  constexpr size_t read_ahead_bytes = 4 * KiB;
  if (out.size() >= read_ahead_bytes) {
    copy_into(out, io::read_exactly(*source_, position_, out));
    return;
  }
  if (position_ < held_start_ || position_ + out.size() > held_start_ + held_.size()) {
    held_ = {};
    held_start_ = position_;
    held_ = io::read_exactly(*source_, position_, buffer_.reserve(std::min(read_ahead_bytes, size() - position_)));
  }
  copy_into(out, held_.subspan(position_ - held_start_, out.size()));
}

size_t RandomAccessFile::write(const void* from, size_t size) noexcept try {
  if (writer_ == nullptr) return 0;
  while (writer_->size() < position_) writer_->byte(0);
  const ByteView bytes{static_cast<const std::byte*>(from), size};
  const size_t old = io::size_within({position_, size}, writer_->size());
  if (old > 0) writer_->overwrite(position_, bytes.first(old));
  writer_->bytes(bytes.subspan(old));
  position_ += size;
  return size;
} catch (...) {
  failure_ = std::current_exception();
  return 0;
}

void RandomAccessFile::rethrow() {
  if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
}

}  // namespace streak::formats
