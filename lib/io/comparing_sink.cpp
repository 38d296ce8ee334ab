#include "io/comparing_sink.hpp"

#include <fmt/core.h>

#include <algorithm>

#include <streak/error.hpp>

#include "io/zeros.hpp"

namespace streak::io {
namespace {

constexpr size_t piece_bytes = 128 << 10;

[[noreturn]] void differ_at(uint64_t offset) { throw Error{fmt::format("they differ at plain offset {}", offset)}; }

}  // namespace

size_t common_prefix(std::span<const std::byte> a, std::span<const std::byte> b) {
  return static_cast<size_t>(std::ranges::mismatch(a, b).in1 - a.begin());
}

void ComparingSink::write(std::span<const std::byte> bytes) {
  while (!bytes.empty()) {
    const auto piece = next(bytes.size());
    if (piece.empty() || std::memcmp(piece.data(), bytes.data(), piece.size()) != 0) {
      differ_at(matched_ + common_prefix(piece, bytes));
    }
    matched_ += piece.size();
    bytes = bytes.subspan(piece.size());
  }
}

bool ComparingSink::take_repeated(std::span<const std::byte> pattern, uint64_t total) {
  if (!is_all_zeros(pattern)) return false;
  for (const uint64_t end = matched_ + total; matched_ < end;) {
    matched_ += expected_->skip(std::min(expected_->zeros_ahead(), end - matched_));
    if (matched_ == end) break;
    const auto piece = next(end - matched_);
    if (piece.empty() || !is_all_zeros(piece))
      differ_at(matched_ + common_prefix(piece, std::vector<std::byte>(piece.size())));
    matched_ += piece.size();
  }
  return true;
}

void ComparingSink::finish() {
  if (!next(1).empty()) differ_at(matched_);
}

std::span<const std::byte> ComparingSink::next(uint64_t most) {
  const size_t size = std::min<uint64_t>(most, piece_bytes);
  if (room_.size() < size) room_.resize(size);
  return expected_->read(std::span{room_}.first(size));
}

}  // namespace streak::io
