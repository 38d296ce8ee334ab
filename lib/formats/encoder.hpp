#pragma once

#include <array>
#include <charconv>
#include <string>
#include <string_view>
#include <vector>

#include "io/source.hpp"
#include "support/limits.hpp"

namespace streak::formats {

inline void append_number(std::string& text, uint64_t number) {
  std::array<char, 20> digits;
  text.append(digits.data(),
              static_cast<size_t>(std::to_chars(digits.begin(), digits.end(), number).ptr - digits.data()));
}

// Where an encoder puts its file, in pieces of any size.
class Output {
 public:
  explicit Output(io::Sink& sink) : sink_{&sink} {}

  void bytes(ByteView bytes) {
    if (held_.size() + bytes.size() < 128 * KiB) {
      held_.insert(held_.end(), bytes.begin(), bytes.end());
    } else {
      spill(bytes);
    }
  }
  void byte(uint64_t value) { bytes(std::array{static_cast<std::byte>(value)}); }
  void text(std::string_view text) { bytes(std::as_bytes(std::span{text})); }

  // Returns the size of all so far.
  uint64_t flush();

 private:
  void spill(ByteView bytes);

  io::Sink* sink_;
  std::vector<std::byte> held_;
  uint64_t written_ = 0;
};

// Takes the plain bytes in order.
class Encoder {
 public:
  virtual ~Encoder() = default;

  virtual void add(ByteView bytes) = 0;
  // `size` bytes of `pattern` over and over. Takes time by the output, not by `size`.
  virtual void add_repeated(ByteView pattern, uint64_t size) = 0;
  virtual void finish() = 0;

  // If not empty, the file's first bytes as they should be by now. They must be written again at the end.
  virtual std::vector<std::byte> late_header() const { return {}; }
};

// An encoder that thinks in the longest runs of one width, however its input was cut.
class RunEncoder : public Encoder {
 public:
  void add(ByteView bytes) override;
  void add_repeated(ByteView pattern, uint64_t size) override;
  void finish() override;

 protected:
  size_t width = 1;

 private:
  virtual void put_run(ByteView value, uint64_t count) = 0;

  void add_byte(std::byte byte);
  void extend(const std::byte* item, uint64_t count);

  std::array<std::byte, max_width> partial_{};
  size_t partial_size_ = 0;
  std::array<std::byte, max_width> value_{};
  uint64_t count_ = 0;
};

}  // namespace streak::formats
