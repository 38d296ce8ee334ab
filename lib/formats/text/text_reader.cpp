#include "formats/text/text_reader.hpp"

#include <iconv.h>

#include <tuple>

#include "support/text.hpp"

namespace streak::formats {
namespace {

constexpr size_t piece_bytes = 64 * KiB;

// By memchr, which is the quickest where they are rare.
uint64_t count_of(std::string_view text, char letter) {
  uint64_t count = 0;
  for (size_t at = text.find(letter); at != std::string_view::npos; at = text.find(letter, at + 1)) ++count;
  return count;
}

}  // namespace

void TextReader::Close::operator()(void* converter) const noexcept { std::ignore = iconv_close(converter); }

TextReader::TextReader(ByteReader& in) : in_{&in} {
  if (!text::is_utf16(text::as_text(in.peek(2)))) return;
  iconv_t opened = iconv_open("UTF-8", "UTF-16");
  if (reinterpret_cast<intptr_t>(opened) == -1)
    fail(ErrorCode::unsupported, "this system cannot read UTF-16; save the file as UTF-8");
  from_utf16_.reset(opened);
}

bool TextReader::append_piece(std::string& text) {
  const std::string_view piece = text::as_text(in_->peek(piece_bytes));
  if (piece.empty()) return false;
  const size_t start = text.size();
  size_t left = 0;
  if (!from_utf16_) {
    // A full piece may end inside a character, so its last one waits for the next piece.
    const auto continues = [&](size_t back) { return (piece[piece.size() - back] & 0xC0) == 0x80; };
    for (left = piece.size() == piece_bytes ? 1 : 0; left > 0 && left < 4 && continues(left);) ++left;
    text += piece.substr(0, piece.size() - left);
  } else {
    size_t room = piece.size() / 2 * 3;
    text.resize(text.size() + room);
    char* from = const_cast<char*>(piece.data());  // iconv does not write there.
    char* to = text.data() + text.size() - room;
    left = piece.size();
    // It stops before a character that is cut or wrong. The next piece starts there, and shows which.
    std::ignore = iconv(from_utf16_.get(), &from, &left, &to, &room);
    text.resize(text.size() - room);
    if (left == piece.size()) refuse(in_->offset(), "this is not UTF-16");
  }
  in_->skip(piece.size() - left, "the text");
  for (size_t at = start; (at = text.find(text::utf8_mark, at)) != std::string::npos; ++at) {
    const char before = at == start ? last_letter_ : text[at - 1];
    if (before == '\n' || before == '\r') text.replace(at, text::utf8_mark.size(), text::utf8_mark.size(), ' ');
  }
  if (text.size() > start) last_letter_ = text.back();
  return true;
}

std::string start_of_text(ByteView start) {
  io::MemorySource source{start};
  ByteReader in{source};
  std::string text;
  TextReader{in}.append_piece(text);
  return text;
}

void LineCounter::add(std::string_view text) {
  line_feeds_ += count_of(text, '\n');
  returns_ += count_of(text, '\r');
}

void refuse_line(uint64_t line, std::string_view cause, ErrorCode code) { fail(code, "line {}: {}", line, cause); }

}  // namespace streak::formats
