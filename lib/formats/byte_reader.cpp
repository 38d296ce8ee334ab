#include "formats/byte_reader.hpp"

#include "io/temporary_file.hpp"
#include "support/text.hpp"

namespace streak::formats {
namespace {

// Small, so that little of a large field is copied twice.
constexpr size_t read_ahead_bytes = 16 * KiB;

}  // namespace

void ByteReader::rewind() {
  cursor_ = io::SourceCursor{cursor_.source()};
  held_ = {};
  offset_ = 0;
}

void ByteReader::make_seekable() {
  if (can_rewind()) return;
  io::Spool spool;
  spool.write(std::exchange(held_, {}));
  io::read_pieces(cursor_, [&](ByteView piece) { spool.write(piece); });
  copy_ = spool.finish();
  copy_start_ = offset_;
  cursor_ = io::SourceCursor{*copy_};
}

ByteReader ByteReader::fork() const {
  ByteReader other{source()};
  other.cursor_.skip(offset_ - copy_start_);
  other.offset_ = offset_;
  return other;
}

void ByteReader::read_into(std::span<std::byte> buffer, const char* what) {
  const size_t held = std::min(buffer.size(), held_.size());
  std::ranges::copy(bytes(held, what), buffer.begin());
  const size_t got = read_some(buffer.subspan(held));
  if (held + got < buffer.size()) cut_short(got, what);
  offset_ += got;
}

void ByteReader::skip(uint64_t size, const char* what) {
  size -= bytes(std::min<uint64_t>(size, held_.size()), what).size();
  const uint64_t skipped = cursor_.skip(size);
  if (skipped < size) cut_short(skipped, what);
  offset_ += skipped;
}

std::string ByteReader::rest() {
  std::string all{text::as_text(std::exchange(held_, {}))};
  all.reserve(all.size() + cursor_.known_size());
  io::read_pieces(cursor_, [&](ByteView piece) { all += text::as_text(piece); });
  offset_ += all.size();
  return all;
}

bool ByteReader::hold(size_t size) {
  if (held_.size() >= size) return true;
  const auto buffer = buffer_.reserve(most_at_once).first(std::max(size, read_ahead_bytes));
  if (!held_.empty()) std::memmove(buffer.data(), held_.data(), held_.size());
  held_ = buffer.first(held_.size() + read_some(buffer.subspan(held_.size())));
  return held_.size() >= size;
}

void ByteReader::cut_short(uint64_t ahead, const char* what) const {
  refuse(offset_ + ahead, "the file is cut short, inside {}", what);
}

}  // namespace streak::formats
