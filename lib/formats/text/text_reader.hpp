#pragma once

#include "formats/byte_reader.hpp"

namespace streak::formats {

// A text file as UTF-8, in pieces of whole characters. It may be in UTF-16.
// A byte order mark becomes spaces at the start of any line, since files may have been joined.
class TextReader {
 public:
  explicit TextReader(ByteReader& in);

  // False at the end.
  bool append_piece(std::string& text);

 private:
  struct Close {
    void operator()(void* converter) const noexcept;
  };

  ByteReader* in_;
  std::unique_ptr<void, Close> from_utf16_;
  char last_letter_ = '\n';
};

// As much text as a file's first bytes hold.
std::string start_of_text(ByteView start);

// Lines end in LF, CR or both.
class LineCounter {
 public:
  void add(std::string_view text);
  uint64_t line() const { return 1 + std::max(line_feeds_, returns_); }

 private:
  uint64_t line_feeds_ = 0;
  uint64_t returns_ = 0;
};

// Throws "line N: cause".
[[noreturn]] void refuse_line(uint64_t line, std::string_view cause, ErrorCode code = ErrorCode::corrupt);

}  // namespace streak::formats
