#include "support/text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <locale>

namespace streak::text {
namespace {

struct Character {
  std::string_view bytes;
  std::optional<char32_t> code;  // Nothing for a byte that is not UTF-8.
};

Character first_character(std::string_view text) {
  static const auto& utf8 = std::use_facet<std::codecvt<char32_t, char8_t, std::mbstate_t>>(std::locale::classic());
  const auto* start = reinterpret_cast<const char8_t*>(text.data());
  const char8_t* end = start;
  char32_t code = 0;
  char32_t* code_end = nullptr;
  std::mbstate_t state{};
  utf8.in(state, start, start + text.size(), end, &code, &code + 1, code_end);
  // Before GCC 13 it lets surrogates pass.
  if (end == start || (code >= 0xD800 && code <= 0xDFFF)) return {text.substr(0, 1), std::nullopt};
  return {text.substr(0, static_cast<size_t>(end - start)), code};
}

bool is_control(char32_t code) {
  // These would show the rest of a message backwards.
  const bool changes_direction = (code >= 0x202A && code <= 0x202E) || (code >= 0x2066 && code <= 0x2069);
  return code < 0x20 || (code >= 0x7F && code < 0xA0) || changes_direction;
}

}  // namespace

std::string printable(std::string_view bytes) {
  std::string shown;
  while (!bytes.empty()) {
    const auto [character, code] = first_character(bytes);
    bytes.remove_prefix(character.size());
    if (code && !is_control(*code)) {
      shown += character;
    } else {
      for (const char byte : character) shown += fmt::format("\\x{:02x}", static_cast<uint8_t>(byte));
    }
  }
  return shown;
}

void append_json_string(std::string& json, std::string_view bytes) {
  const auto is_plain = [](char letter) { return letter >= ' ' && letter <= '~' && letter != '"' && letter != '\\'; };
  json += '"';
  while (true) {
    const std::string_view plain{bytes.begin(), std::ranges::find_if_not(bytes, is_plain)};
    json += plain;
    if (plain.size() == bytes.size()) break;
    const auto [character, code] = first_character(bytes.substr(plain.size()));
    bytes.remove_prefix(plain.size() + character.size());
    if (const size_t escape = std::string_view{"\"\\\b\f\n\r\t"}.find(character); escape != std::string_view::npos) {
      (json += '\\') += R"("\bfnrt)"[escape];
    } else if (code && is_control(*code)) {
      json += fmt::format("\\u{:04x}", uint32_t{*code});
    } else {
      json += code ? character : "\uFFFD";
    }
  }
  json += '"';
}

std::string json_string(std::string_view bytes) {
  std::string json;
  append_json_string(json, bytes);
  return json;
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

std::optional<double> finite_number(std::string_view text) {
  double number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc{} && end == text.end() && std::isfinite(number) ? std::optional{number} : std::nullopt;
}

std::string quoted(std::string_view text) {
  constexpr size_t longest = 40;
  return fmt::format("'{}{}'", printable(text.substr(0, longest)), text.size() > longest ? "..." : "");
}

}  // namespace streak::text
