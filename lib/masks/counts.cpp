#include "masks/counts.hpp"

#include <resolv.h>

#include <algorithm>

#include "support/error.hpp"
#include "support/text.hpp"

namespace streak {
namespace {

constexpr uint64_t max_mask_axis = uint64_t{1} << 20;

// Empty unless it is base64.
std::string from_base64(const std::string& text) {
  std::string bytes(text.size(), '\0');
  const int size = b64_pton(text.c_str(), reinterpret_cast<unsigned char*>(bytes.data()), bytes.size());
  return bytes.substr(0, static_cast<size_t>(std::max(size, 0)));
}

bool covers(std::string_view counts, uint64_t rows, uint64_t columns) try {
  check_counts(counts_from_string(counts), rows, columns);
  return true;
} catch (const Error&) {
  return false;
}

}  // namespace

void CountChecker::refuse_overflow() const {
  fail(ErrorCode::corrupt, "its runs overflow the shape {}x{}: they cover more than its {} pixels", rows_, columns_,
       rows_ * columns_);
}

void CountChecker::finish() const {
  if (left_ == 0) return;
  fail(ErrorCode::corrupt, "its runs end {} pixels short of the shape {}x{}: they cover {} of its {}", left_, rows_,
       columns_, rows_ * columns_ - left_, rows_ * columns_);
}

uint64_t checked_area(uint64_t rows, uint64_t columns) {
  if (std::max(rows, columns) > max_mask_axis)
    fail(ErrorCode::limit_exceeded, "a mask of {}x{} has an axis over the limit of {}", rows, columns, max_mask_axis);
  return rows * columns;
}

void check_counts(const Counts& counts, uint64_t rows, uint64_t columns) {
  checked_area(rows, columns);
  CountChecker checker{rows, columns};
  for (const uint64_t count : counts) checker.add(count);
  checker.finish();
}

void check_string(std::string_view text, std::string_view fault) {
  if (fault.empty()) return;
  const auto* wrong = std::ranges::find_if_not(text, coco_string::is_letter);
  if (wrong == text.end()) fail(ErrorCode::corrupt, "{}", fault);
  fail(ErrorCode::corrupt, "its counts hold {}, which is no COCO letter", text::quoted({wrong, 1}));
}

Counts counts_from_string(std::string_view text) {
  Counts counts;
  counts.reserve(text.size());
  check_string(text, coco_string::read_counts(text, [&](uint64_t count) { counts.push_back(count); }));
  return counts;
}

std::string checked_counts(std::string_view text, uint64_t rows, uint64_t columns) try {
  if (text.starts_with("b'")) fail(ErrorCode::corrupt, "its counts are Python's b'...'; decode them before saving");
  check_counts(counts_from_string(text), rows, columns);
  return std::string{text};
} catch (const Error&) {
  if (std::string inner = from_base64(std::string{text}); !inner.empty() && covers(inner, rows, columns)) return inner;
  throw;
}

}  // namespace streak
