#include "io/source.hpp"

#include <algorithm>
#include <memory>

namespace streak::io {
namespace {

constexpr size_t piece_bytes = 256 << 10;

}  // namespace

uint64_t Source::skip(uint64_t size) {
  std::vector<std::byte> room(std::min<uint64_t>(size, piece_bytes));
  uint64_t left = size;
  while (left > 0) {
    const size_t taken = claim(std::span{room}.first(std::min<uint64_t>(left, room.size()))).size;
    if (taken == 0) break;
    left -= taken;
  }
  return size - left;
}

void read_pieces(Source& source, const std::function<void(std::span<const std::byte>)>& take) {
  // Not cleared: for a small file that would take longer than reading it.
  const auto memory = std::make_unique_for_overwrite<std::byte[]>(piece_bytes);
  const std::span room{memory.get(), piece_bytes};
  for (auto piece = source.read(room); !piece.empty(); piece = source.read(room)) take(piece);
}

std::vector<std::byte> read_all(Source& source) {
  std::vector<std::byte> all;
  all.reserve(source.size().value_or(0));
  read_pieces(source, [&](auto piece) { all.insert(all.end(), piece.begin(), piece.end()); });
  return all;
}

}  // namespace streak::io
