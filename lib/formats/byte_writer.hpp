#pragma once

#include <charconv>
#include <optional>

#include "formats/deflate.hpp"
#include "io/sink.hpp"
#include "io/temporary_file.hpp"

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

  // What follows is compressed, up to `end_deflate` or `finish`.
  void start_deflate(Wrapper wrapper) { deflater_.emplace(sink(), wrapper); }
  void end_deflate() {
    sink();
    if (deflater_) deflater_->finish();
    deflater_.reset();
  }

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
    io::Sink& inner = deflater_ ? static_cast<io::Sink&>(*deflater_) : limited_;
    if (!held_.empty()) inner.write(held_);
    held_.clear();
    return inner;
  }
  uint64_t size() const { return limited_.written() + held_.size(); }

  // Before the first write, for a file whose first bytes are known only later. `written` then gives all so far.
  void allow_rewriting() { limited_ = {rewritable_.emplace(*file_), limit_}; }
  io::RewritableSink& written() {
    sink();
    if (!rewritable_) throw std::logic_error{"the file cannot be rewritten"};
    return *rewritable_;
  }

  void overwrite(uint64_t offset, ByteView bytes) {
    if (!deflater_ && offset >= limited_.written()) {
      copy_into(std::span{held_}.subspan(offset - limited_.written()), bytes);
    } else {
      written().overwrite(offset, bytes);
    }
  }

  void finish() {
    end_deflate();
    if (rewritable_) rewritable_->finish();
  }

 private:
  static constexpr size_t most_held = 64 * KiB;

  io::Sink* file_;
  uint64_t limit_;
  std::optional<io::RewritableSink> rewritable_;
  io::LimitedSink limited_;
  std::optional<Deflater> deflater_;
  std::vector<std::byte> held_;
};

}  // namespace streak::formats
