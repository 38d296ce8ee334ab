#include "array/strided_copy.hpp"

#include <array>
#include <cstdlib>
#include <utility>

#include "support/thread_group.hpp"

namespace streak::array {
namespace {

// Calls `copy` for each index. The last axis is the innermost.
template <class Copy>
// NOLINTNEXTLINE(misc-no-recursion): by axes.
void for_each_index(const std::byte* from, std::byte* to, std::span<const CopyAxis> axes, const Copy& copy) {
  if (axes.empty()) {
    copy(from, to);
    return;
  }
  const auto [count, from_step, to_step] = axes.front();
  for (int64_t index = 0; std::cmp_less(index, count); ++index) {
    if (axes.size() == 1) {
      copy(from + index * from_step, to + index * to_step);
    } else {
      for_each_index(from + index * from_step, to + index * to_step, axes.subspan(1), copy);
    }
  }
}

// Of a square of items, whose rows are the words: swaps its corners, then those of each quarter, and so on.
template <size_t Size, size_t Count, size_t Distance = Count / 2>
void transpose_words(std::array<uint64_t, Count>& words) {
  if constexpr (Distance > 0) {
    constexpr size_t shift = 8 * Size * Distance;
    constexpr uint64_t mask = UINT64_MAX / ((uint64_t{1} << shift) + 1);
    unrolled<Count>([&](size_t row) {
      if ((row & Distance) != 0) return;
      const uint64_t change = (words[row] >> shift ^ words[row | Distance]) & mask;
      words[row] ^= change << shift;
      words[row | Distance] ^= change;
    });
    transpose_words<Size, Count, Distance / 2>(words);
  }
}

// `across` is contiguous in the input, and `down` in the output. Steps that are powers of two would put all rows in one
// set of the cache, so a block is first copied to where they are close.
template <size_t Size>
void transpose(const std::byte* from, std::byte* to, CopyAxis across, CopyAxis down) {
  constexpr size_t block_length = 64;
  constexpr size_t count = sizeof(uint64_t) / Size;
  constexpr size_t pitch = (block_length + count) * Size;
  std::array<std::byte, block_length * pitch> block;
  for (size_t top = 0; top < down.count; top += block_length) {
    for (size_t left = 0; left < across.count; left += block_length) {
      const size_t rows = std::min(block_length, down.count - top);
      const size_t columns = std::min(block_length, across.count - left);
      for (size_t row = 0; row < rows; ++row) {
        std::memcpy(&block[row * pitch], from + static_cast<int64_t>(top + row) * down.from_step + left * Size,
                    columns * Size);
      }
      const auto place = [&](size_t column, size_t row) {
        return to + static_cast<int64_t>(left + column) * across.to_step + (top + row) * Size;
      };
      for (size_t column = 0; column < columns; column += count) {
        size_t row = 0;
        for (; row + count <= rows && column + count <= columns; row += count) {
          std::array<uint64_t, count> words;
          unrolled<count>([&](size_t at) { words[at] = load_word(&block[(row + at) * pitch + column * Size]); });
          transpose_words<Size>(words);
          unrolled<count>([&](size_t at) { std::memcpy(place(column + at, row), &words[at], sizeof(uint64_t)); });
        }
        for (; row < rows; ++row) {
          for (size_t at = column; at < std::min(column + count, columns); ++at)
            std::memcpy(place(at, row), &block[row * pitch + at * Size], Size);
        }
      }
    }
  }
}

template <size_t Size>
void copy_items(const std::byte* from, std::byte* to, std::vector<CopyAxis>& axes) {
  constexpr auto contiguous = static_cast<int64_t>(Size);
  const auto found = std::ranges::find(axes, contiguous, &CopyAxis::from_step);
  if (found == axes.end() || found + 1 == axes.end() || axes.back().to_step != contiguous) {
    for_each_index(from, to, axes, [](const std::byte* item, std::byte* place) { std::memcpy(place, item, Size); });
    return;
  }
  const CopyAxis across = *found;
  const CopyAxis down = axes.back();
  axes.erase(found);
  axes.pop_back();
  for_each_index(from, to, axes,
                 [&](const std::byte* plane, std::byte* place) { transpose<Size>(plane, place, across, down); });
}

}  // namespace

void strided_copy(const std::byte* from, std::byte* to, size_t size, std::vector<CopyAxis> axes) {
  std::ranges::sort(axes, std::greater{}, [](const CopyAxis& axis) { return std::abs(axis.to_step); });
  if (size <= sizeof(uint64_t) && std::has_single_bit(size)) {
    constexpr std::array by_size{copy_items<1>, copy_items<2>, copy_items<4>, copy_items<8>};
    by_size.at(static_cast<size_t>(std::countr_zero(size)))(from, to, axes);
  } else {
    for_each_index(from, to, axes, [size](const std::byte* row, std::byte* place) { std::memcpy(place, row, size); });
  }
}

}  // namespace streak::array
