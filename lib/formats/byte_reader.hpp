#pragma once

#include <memory>

#include "io/source.hpp"
#include "support/buffer.hpp"
#include "support/cursor.hpp"

namespace streak::formats {

// A file's bytes in order, for a parser. `what` names the field for the message, if the file ends inside it.
class ByteReader {
 public:
  static constexpr size_t most_at_once = 256 * KiB;

  explicit ByteReader(io::Source& source) : cursor_{source} {}

  uint64_t offset() const { return offset_; }
  bool can_rewind() const { return cursor_.source().size().has_value(); }
  void rewind();
  // What is left of a pipe goes to a nameless file in TMPDIR, so that it can be read again from here on.
  void make_seekable();
  // Another reader at this place. It must be seekable.
  ByteReader fork() const;
  io::Source& source() const { return cursor_.source(); }
  bool at_end() { return held_.empty() && !hold(1); }

  // Fewer at the file's end. Like `bytes`, they last until the next call.
  ByteView peek(size_t size) {
    hold(size);
    return held_.first(std::min(size, held_.size()));
  }

  // As many as it holds; none only at the file's end.
  ByteView peek_some() {
    hold(1);
    return held_;
  }

  ByteView bytes(size_t size, const char* what) {
    if (held_.size() < size && !hold(size)) cut_short(held_.size(), what);
    offset_ += size;
    return std::exchange(held_, held_.subspan(size)).first(size);
  }

  template <std::unsigned_integral T>
  T little_endian(const char* what) {
    T value = 0;
    std::memcpy(&value, bytes(sizeof(T), what).data(), sizeof(T));
    return value;
  }

  // These take any size.
  void read_into(std::span<std::byte> buffer, const char* what);
  void skip(uint64_t size, const char* what);
  std::string rest();

 private:
  bool hold(size_t size);
  size_t read_some(std::span<std::byte> buffer) { return copy_into(buffer, cursor_.read(buffer)).size(); }
  [[noreturn]] void cut_short(uint64_t ahead, const char* what) const;

  io::SourceCursor cursor_;
  Buffer buffer_;
  ByteView held_;
  uint64_t offset_ = 0;
  std::unique_ptr<io::Source> copy_;
  uint64_t copy_start_ = 0;  // The offset of its first byte.
};

}  // namespace streak::formats
