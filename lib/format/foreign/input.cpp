#include "format/foreign/input.hpp"

#include "io/text.hpp"

namespace streak::foreign {
namespace {

// Small, so that little of a large field is copied twice.
constexpr size_t read_ahead_bytes = 16 * KiB;

}  // namespace

void Input::read_into(std::span<std::byte> room, const char* what) {
  const size_t held = std::min(room.size(), held_.size());
  std::ranges::copy(bytes(held, what), room.begin());
  const size_t got = read_some(room.subspan(held));
  if (held + got < room.size()) cut_short(got, what);
  offset_ += got;
}

void Input::skip(uint64_t size, const char* what) {
  size -= bytes(std::min<uint64_t>(size, held_.size()), what).size();
  const uint64_t skipped = source_->skip(size);
  if (skipped < size) cut_short(skipped, what);
  offset_ += skipped;
}

std::string Input::rest() {
  std::string all{io::as_text(std::exchange(held_, {}))};
  all.reserve(source_->size().value_or(0));
  io::read_pieces(*source_, [&](ByteView piece) { all += io::as_text(piece); });
  offset_ += all.size();
  return all;
}

bool Input::hold(size_t size) {
  if (held_.size() >= size) return true;
  const auto room = buffer_.reserve(most_at_once).first(std::max(size, read_ahead_bytes));
  if (!held_.empty()) std::memmove(room.data(), held_.data(), held_.size());
  held_ = room.first(held_.size() + read_some(room.subspan(held_.size())));
  return held_.size() >= size;
}

size_t Input::read_some(std::span<std::byte> room) {
  const ByteView got = source_->read(room);
  if (got.data() != room.data()) std::ranges::copy(got, room.begin());
  return got.size();
}

void Input::cut_short(uint64_t ahead, const char* what) const {
  refuse(offset_ + ahead, "the file is cut short, inside {}", what);
}

}  // namespace streak::foreign
