#include "formats/counts.hpp"

#include <algorithm>

#include "formats/format.hpp"
#include "support/coco_string.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace streak::formats {
namespace {

// Nothing unless it is base64.
std::optional<std::string> from_base64(std::string_view text) {
  constexpr std::string_view digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::string bytes;
  size_t bits = 0;
  size_t held = 0;
  for (const char letter : text) {
    if (letter == '=' || letter == '\n') continue;
    const size_t digit = digits.find(letter);
    if (digit == std::string_view::npos) return std::nullopt;
    bits = bits << 6 | digit;
    held += 6;
    if (held >= 8) bytes += static_cast<char>(bits >> (held -= 8));
  }
  return bytes;
}

bool covers(std::string_view counts, uint64_t rows, uint64_t columns) try {
  check_counts(counts_from_string(counts), rows, columns);
  return true;
} catch (const Error&) {
  return false;
}

}  // namespace

uint64_t checked_area(uint64_t rows, uint64_t columns) {
  if (std::max(rows, columns) > max_length)
    fail(ErrorCode::limit_exceeded, "a mask of {}x{} has a length over the limit of {}", rows, columns, max_length);
  return rows * columns;
}

void check_counts(const Counts& counts, uint64_t rows, uint64_t columns) {
  uint64_t left = checked_area(rows, columns);
  for (const uint64_t count : counts) {
    if (count > left) fail(ErrorCode::corrupt, "its runs overflow the shape {}x{}", rows, columns);
    left -= count;
  }
  if (left > 0) fail(ErrorCode::corrupt, "its runs end {} pixels short of the shape {}x{}", left, rows, columns);
}

std::string counts_to_string(std::span<const uint64_t> counts) {
  std::string text;
  for (size_t index = 0; index < counts.size(); ++index)
    coco_string::write_count(counts.data(), index, [&](char letter) { text += letter; });
  return text;
}

Counts counts_from_string(std::string_view text) {
  Counts counts;
  counts.reserve(text.size());
  const std::string_view fault = coco_string::read_counts(text, [&](uint64_t count) { counts.push_back(count); });
  if (fault.empty()) return counts;
  const auto* wrong = std::ranges::find_if_not(text, coco_string::is_letter);
  if (wrong == text.end()) fail(ErrorCode::corrupt, "{}", fault);
  fail(ErrorCode::corrupt, "its counts hold {}, which is no COCO letter", text::quoted({wrong, 1}));
}

std::string checked_counts(std::string_view text, uint64_t rows, uint64_t columns) try {
  if (text.starts_with("b'")) fail(ErrorCode::corrupt, "its counts are Python's b'...'; decode them before saving");
  check_counts(counts_from_string(text), rows, columns);
  return std::string{text};
} catch (const Error&) {
  if (auto inner = from_base64(text); inner && covers(*inner, rows, columns)) return *inner;
  throw;
}

}  // namespace streak::formats
