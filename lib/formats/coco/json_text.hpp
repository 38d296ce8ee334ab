#pragma once

#include "formats/text/text_reader.hpp"

namespace streak::formats {

// A JSON file's letters, of which it holds one piece at a time.
//
// Python writes two things that JSON does not have. NaN and Infinity become empty lists, which no mask accepts. Half a
// character, from a file name that is not UTF-8, becomes U+FFFD.
class JsonText {
 public:
  explicit JsonText(ByteReader& in) : reader_{in} {}
  JsonText(const JsonText&) = delete;
  JsonText& operator=(const JsonText&) = delete;

  bool at_end() { return next_ == end_ && !read_piece(); }
  // These two only before the end.
  const char& peek() const { return *next_; }
  void advance() { ++next_; }

  // That of the last letter that was taken.
  uint64_t line();

 private:
  bool read_piece();
  size_t mend(size_t end);

  TextReader reader_;
  std::string piece_;
  const char* next_ = piece_.data();
  const char* end_ = next_;  // Of what is mended.
  const char* counted_ = next_;
  LineCounter lines_;
  bool is_in_string_ = false;
};

}  // namespace streak::formats
