#include "formats/coco/json_text.hpp"

#include <cstring>

namespace streak::formats {
namespace {

// A pair of escapes for one character.
constexpr size_t longest_mended = 12;

// 0 unless the text starts with an escape for half a character; else 1 or 2, for which half.
int surrogate_half(std::string_view text) {
  if (text.size() < 6 || !text.starts_with("\\u") || (text[2] | 0x20) != 'd') return 0;
  const size_t digit = std::string_view{"89abcdef"}.find(static_cast<char>(text[3] | 0x20));
  return digit == std::string_view::npos ? 0 : 1 + static_cast<int>(digit / 4);
}

// Returns the length of the escape, or of the pair of them.
size_t mend_escape(std::string& text, size_t at) {
  const std::string_view rest = std::string_view{text}.substr(at);
  if (surrogate_half(rest) == 1 && surrogate_half(rest.substr(6)) == 2) return longest_mended;
  if (surrogate_half(rest) != 0) text.replace(at + 2, 4, "FFFD");
  return 2;
}

void mend_word(std::string& text, size_t at) {
  for (const std::string_view word : {"NaN", "Infinity", "-Infinity"}) {
    if (text.compare(at, word.size(), word) == 0) text.replace(at, word.size(), "[]       ", word.size());
  }
}

}  // namespace

uint64_t JsonText::line() {
  if (next_ > counted_) {
    lines_.add({counted_, next_ - 1});
    counted_ = next_ - 1;
  }
  return lines_.line();
}

bool JsonText::read_piece() {
  lines_.add({counted_, end_});
  piece_.erase(0, static_cast<size_t>(end_ - piece_.data()));
  bool more = true;
  while (more && piece_.size() <= longest_mended) more = reader_.append_piece(piece_);
  const size_t size = mend(piece_.size() - (more ? longest_mended : 0));
  counted_ = next_ = piece_.data();
  end_ = next_ + size;
  return size > 0;
}

// Mends what starts before `end`, and returns how far that reaches. The size stays the same.
size_t JsonText::mend(size_t end) {
  size_t at = 0;
  while ((at += std::strcspn(&piece_[at], is_in_string_ ? "\"\\" : "\"NI-")) < end) {
    const char letter = piece_[at];
    if (letter == '"') is_in_string_ = !is_in_string_;
    if (letter != '"' && !is_in_string_) mend_word(piece_, at);
    at = std::min(piece_.size(), at + (letter == '\\' ? mend_escape(piece_, at) : 1));
  }
  return at;
}

}  // namespace streak::formats
