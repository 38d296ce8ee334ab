// Text that can hold any bytes: a file's name, or what a file says.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace streak::text {

inline constexpr std::string_view blanks = " \t\n\v\f\r";
inline constexpr std::string_view utf8_mark = "\xEF\xBB\xBF";

// By its byte order mark.
inline bool is_utf16(std::string_view text) { return text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF"); }

inline std::string_view as_text(std::span<const std::byte> bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

// With \xNN for control codes and for bytes that are not UTF-8, so that it cannot steer a terminal.
std::string printable(std::string_view bytes);

// For a message: printable, in quotes, and cut if it is long.
std::string quoted(std::string_view text);

// In quotes. It cannot steer a terminal either: control codes are escaped, and bytes that are not UTF-8 become U+FFFD.
std::string json_string(std::string_view bytes);
void append_json_string(std::string& json, std::string_view bytes);

// Keeps empty parts.
std::vector<std::string_view> split(std::string_view text, char separator);
// What lies between blanks.
std::vector<std::string_view> words(std::string_view text);

std::string_view trimmed(std::string_view text, std::string_view letters = blanks);
std::string lower_case(std::string_view text);

// Nothing unless it is all decimal digits, and fits.
std::optional<uint64_t> whole_number(std::string_view text);
// Nothing unless it is all one number, such as -2.5e3.
std::optional<double> finite_number(std::string_view text);

}  // namespace streak::text
