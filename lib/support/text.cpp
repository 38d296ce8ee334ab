#include "support/text.hpp"

#include <fmt/format.h>
#include <iconv.h>

#include <algorithm>
#include <charconv>
#include <memory>
#include <new>
#include <tuple>

namespace streak::text {
namespace {

bool is_plain_ascii(char letter) { return letter >= ' ' && letter <= '~'; }

// These would show the rest of a message backwards.
bool changes_direction(wchar_t code) {
  return (code >= 0x202A && code <= 0x202E) || (code >= 0x2066 && code <= 0x2069);
}

// Replaces each control code, and each byte that is not UTF-8, with what `escape` makes of it.
std::string escape_unprintable(std::string text, std::string (*escape)(std::string_view bytes, wchar_t code)) {
  if (std::ranges::all_of(text, is_plain_ascii)) return text;
  iconv_t opened = iconv_open("WCHAR_T", "UTF-8");
  if (reinterpret_cast<intptr_t>(opened) == -1) throw std::bad_alloc{};  // It is built in, so nothing else can fail.
  const std::unique_ptr<void, decltype(&iconv_close)> converter{opened, iconv_close};
  std::string result;
  for (size_t at = 0; at < text.size();) {
    wchar_t code = 0;
    char* from = &text[at];
    char* to = reinterpret_cast<char*>(&code);
    const size_t offered = std::min<size_t>(text.size() - at, 4);
    size_t from_left = offered;
    size_t to_left = sizeof code;
    // It stops after one character, or before a bad one: `to_left` tells which. glibc lets codes pass Unicode's last.
    std::ignore = iconv(opened, &from, &from_left, &to, &to_left);
    const bool is_valid = to_left == 0 && code <= 0x10FFFF;
    const bool is_control = code < 0x20 || (code >= 0x7F && code < 0xA0) || changes_direction(code);
    const std::string_view bytes{&text[at], is_valid ? offered - from_left : 1};
    result += is_valid && !is_control ? std::string{bytes} : escape(bytes, code);
    at += bytes.size();
  }
  return result;
}

}  // namespace

std::string printable(std::string_view bytes) {
  return escape_unprintable(std::string{bytes}, [](std::string_view character, wchar_t /*code*/) {
    std::string escaped;
    for (const char byte : character) escaped += fmt::format("\\x{:02x}", static_cast<uint8_t>(byte));
    return escaped;
  });
}

std::string printable_json(std::string json) {
  return escape_unprintable(std::move(json), [](std::string_view /*character*/, wchar_t code) {
    return fmt::format("\\u{:04x}", static_cast<uint32_t>(code));
  });
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  for (size_t start = 0; start <= text.size(); start += parts.back().size() + 1) {
    parts.push_back(text.substr(start, std::min(text.find(separator, start), text.size()) - start));
  }
  return parts;
}

std::vector<std::string_view> words(std::string_view text) {
  const auto is_blank = [](char letter) { return letter == ' ' || (letter >= '\t' && letter <= '\r'); };
  std::vector<std::string_view> found;
  for (const auto* start = text.begin(); (start = std::find_if_not(start, text.end(), is_blank)) != text.end();) {
    start = found.emplace_back(start, std::find_if(start, text.end(), is_blank)).end();
  }
  return found;
}

std::string_view trimmed(std::string_view text, std::string_view letters) {
  text = text.substr(0, text.find_last_not_of(letters) + 1);
  return text.substr(std::min(text.find_first_not_of(letters), text.size()));
}

std::string lower_case(std::string_view text) {
  std::string lower{text};
  for (char& letter : lower) letter = letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter;
  return lower;
}

std::optional<uint64_t> whole_number(std::string_view text) {
  uint64_t number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc{} && end == text.end() ? std::optional{number} : std::nullopt;
}

std::string quoted(std::string_view text) {
  constexpr size_t longest = 40;
  return fmt::format("'{}{}'", printable(text.substr(0, longest)), text.size() > longest ? "..." : "");
}

}  // namespace streak::text
