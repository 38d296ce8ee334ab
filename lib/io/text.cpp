#include "io/text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>

namespace streak::io {
namespace {

struct Character {
  std::string_view bytes;
  std::optional<uint32_t> code;  // Nothing for one byte that is not UTF-8.
};

Character first_character(std::string_view text) {
  const Character stray{.bytes = text.substr(0, 1)};
  const auto lead = static_cast<uint8_t>(text[0]);
  const auto size = static_cast<size_t>(std::countl_one(lead));
  if (size == 0) return {.bytes = stray.bytes, .code = lead};
  if (size == 1 || size > 4 || size > text.size()) return stray;
  uint32_t code = lead & (0x7FU >> size);
  for (const char next : text.substr(1, size - 1)) {
    if ((next & 0xC0) != 0x80) return stray;
    code = code << 6 | (next & 0x3F);
  }
  constexpr std::array<uint32_t, 5> least_of_size{0, 0, 0x80, 0x800, 0x10000};
  const bool surrogate = code >= 0xD800 && code <= 0xDFFF;
  if (code < least_of_size[size] || code > 0x10FFFF || surrogate) return stray;
  return {.bytes = text.substr(0, size), .code = code};
}

bool is_control(uint32_t code) { return code < 0x20 || (code >= 0x7F && code < 0xA0); }

template <class Render>
std::string render_characters(std::string_view text, const Render& render) {
  std::string out;
  while (!text.empty()) {
    const Character character = first_character(text);
    out += render(character);
    text.remove_prefix(character.bytes.size());
  }
  return out;
}

}  // namespace

std::string printable(std::string_view bytes) {
  return render_characters(bytes, [](const Character& character) {
    if (character.code && !is_control(*character.code)) return std::string{character.bytes};
    std::string escaped;
    for (const char byte : character.bytes) escaped += fmt::format("\\x{:02x}", static_cast<uint8_t>(byte));
    return escaped;
  });
}

std::string json_string(std::string_view bytes) {
  const std::string escaped = render_characters(bytes, [](const Character& character) {
    const uint32_t code = character.code.value_or(0xFFFD);
    const bool plain = character.code && !is_control(code) && code != '"' && code != '\\';
    return plain ? std::string{character.bytes} : fmt::format("\\u{:04x}", code);
  });
  return '"' + escaped + '"';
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

}  // namespace streak::io
