#pragma once

#include <charconv>
#include <optional>

#include "formats/gzip.hpp"
#include "io/rewritable_sink.hpp"
#include "io/sink.hpp"

namespace streak::formats {

inline void append_number(std::string& text, uint64_t number) {
  std::array<char, 20> digits;
  text.append(digits.data(),
              static_cast<size_t>(std::to_chars(digits.begin(), digits.end(), number).ptr - digits.data()));
}

// Where a writer puts its file, in pieces of any size. It throws rather than pass its limit.
class ByteWriter {
 public:
  ByteWriter(io::Sink& sink, uint64_t limit) : file_{&sink}, limit_{limit}, limited_{sink, limit} {}

  // Either of these comes before the first write.
  void start_gzip() { gzip_.emplace(limited_); }
  void allow_late_header() { limited_ = {rewritable_.emplace(*file_), limit_}; }
  bool has_gzip() const { return gzip_.has_value(); }

  void bytes(ByteView bytes) {
    if (bytes.size() >= most_held) {
      sink().write(bytes);
      return;
    }
    if (held_.size() >= most_held) sink();
    held_.insert(held_.end(), bytes.begin(), bytes.end());
  }
  void byte(uint64_t value) { bytes(std::array{static_cast<std::byte>(value)}); }
  void text(std::string_view text) { bytes(std::as_bytes(std::span{text})); }

  // For large pieces, and holes. All so far has been written to it.
  io::Sink& sink() {
    io::Sink& inner = gzip_ ? static_cast<io::Sink&>(*gzip_) : limited_;
    if (!held_.empty()) inner.write(held_);
    held_.clear();
    return inner;
  }
  uint64_t size() const { return limited_.written() + held_.size(); }

  // After the last write: puts the header over the first bytes.
  void write_late_header(ByteView header) {
    sink();
    if (rewritable_) rewritable_->finish(header);
  }
  void finish() {
    sink();
    if (gzip_) gzip_->finish();
  }

 private:
  static constexpr size_t most_held = 64 * KiB;

  io::Sink* file_;
  uint64_t limit_;
  std::optional<io::RewritableSink> rewritable_;
  io::LimitedSink limited_;
  std::optional<GzipSink> gzip_;
  std::vector<std::byte> held_;
};

}  // namespace streak::formats
