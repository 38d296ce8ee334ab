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

// A square of items, whose rows are vectors of 16 bytes.
template <class Item>
struct Square {
  static constexpr size_t side = 16 / sizeof(Item);
  using Row [[gnu::vector_size(16)]] = Item;

  // Compilers make one instruction of it.
  template <size_t First, size_t... Lanes>
  static Row interleave(Row a, Row b, std::index_sequence<Lanes...> /*lanes*/) {
    return Row{(Lanes % 2 == 0 ? a : b)[First + Lanes / 2]...};
  }

  // Each perfect shuffle of all the items moves one bit from the row's number to the column's.
  static void transpose(const std::byte* from, std::byte* to, size_t pitch) {
    Row rows[side];  // NOLINT(*-avoid-c-arrays): a template's argument would lose the attribute.
    unrolled<side>([&](size_t row) { std::memcpy(&rows[row], from + row * pitch, sizeof(Row)); });
    unrolled<std::countr_zero(side)>([&](size_t /*bit*/) {
      Row old[side];  // NOLINT(*-avoid-c-arrays)
      unrolled<side>([&](size_t row) { old[row] = rows[row]; });
      unrolled<side / 2>([&](size_t row) {
        rows[2 * row] = interleave<0>(old[row], old[row + side / 2], std::make_index_sequence<side>{});
        rows[2 * row + 1] = interleave<side / 2>(old[row], old[row + side / 2], std::make_index_sequence<side>{});
      });
    });
    unrolled<side>([&](size_t row) { std::memcpy(to + row * pitch, &rows[row], sizeof(Row)); });
  }
};

// Steps that are powers of two would put all rows in one set of the cache. So a block is transposed where its rows are
// close, and whole rows are copied in and out.
template <class Item>
class Block {
 public:
  static constexpr size_t length = sizeof(Item) == 1 ? 128 : 64;

  [[gnu::flatten]] void transpose(const std::byte* from, std::byte* to, CopyAxis across, CopyAxis down) {
    for (size_t row = 0; row < down.count; ++row)
      copy_row(from + static_cast<int64_t>(row) * down.from_step, across.count, &rows_[row * pitch]);
    for (size_t column = 0; column < across.count; column += side) {
      const size_t columns = std::min(side, across.count - column);
      transpose_strip(column, columns, down.count);
      for (size_t at = 0; at < columns; ++at)
        copy_row(&strip_[at * pitch], down.count, to + static_cast<int64_t>(column + at) * across.to_step);
    }
  }

 private:
  static constexpr size_t size = sizeof(Item);
  static constexpr size_t side = Square<Item>::side;
  static constexpr size_t pitch = (length + side) * size;

  // The usual length takes no call.
  static void copy_row(const std::byte* from, size_t items, std::byte* to) {
    items == length ? std::memcpy(to, from, length * size) : std::memcpy(to, from, items * size);
  }

  void transpose_strip(size_t column, size_t columns, size_t rows) {
    size_t row = 0;
    for (; row + side <= rows && columns == side; row += side)
      Square<Item>::transpose(&rows_[row * pitch + column * size], &strip_[row * size], pitch);
    for (; row < rows; ++row) {
      for (size_t at = 0; at < columns; ++at)
        std::memcpy(&strip_[at * pitch + row * size], &rows_[row * pitch + (column + at) * size], size);
    }
  }

  std::array<std::byte, length * pitch> rows_;
  std::array<std::byte, side * pitch> strip_;  // Some of their columns, as rows.
};

// `across` is contiguous in the input, and `down` in the output.
template <class Item>
void transpose(const std::byte* from, std::byte* to, CopyAxis across, CopyAxis down) {
  Block<Item> block;
  const auto part = [](CopyAxis axis, int64_t first) {
    axis.count = std::min(Block<Item>::length, axis.count - static_cast<uint64_t>(first));
    return axis;
  };
  for (int64_t left = 0; std::cmp_less(left, across.count); left += int64_t{Block<Item>::length}) {
    for (int64_t top = 0; std::cmp_less(top, down.count); top += int64_t{Block<Item>::length}) {
      block.transpose(from + left * across.from_step + top * down.from_step,
                      to + left * across.to_step + top * down.to_step, part(across, left), part(down, top));
    }
  }
}

// With a step that is known, the loop becomes vectors. Any other is 0 here.
template <class Item, int64_t Step>
void gather_items(const std::byte* __restrict from, int64_t given_step, size_t count, std::byte* __restrict to) {
  const int64_t step = Step != 0 ? Step * int64_t{sizeof(Item)} : given_step;
#pragma GCC unroll 8
  for (size_t at = 0; at < count; ++at)
    std::memcpy(to + at * sizeof(Item), from + static_cast<int64_t>(at) * step, sizeof(Item));
}

template <class Item>
void gather_by_step(const std::byte* from, int64_t step, size_t count, std::byte* to) {
  constexpr int64_t size = sizeof(Item);
  if (step == 2 * size) {
    gather_items<Item, 2>(from, step, count, to);
  } else if (step == 3 * size) {
    gather_items<Item, 3>(from, step, count, to);
  } else if (step == 4 * size) {
    gather_items<Item, 4>(from, step, count, to);
  } else if (step == -size) {
    gather_items<Item, -1>(from, step, count, to);
  } else {
    gather_items<Item, 0>(from, step, count, to);
  }
}

template <class Item>
void copy_items(const std::byte* from, std::byte* to, std::vector<CopyAxis>& axes) {
  constexpr int64_t contiguous = sizeof(Item);
  const auto found = std::ranges::find(axes, contiguous, &CopyAxis::from_step);
  if (found == axes.end() || found + 1 == axes.end() || axes.back().to_step != contiguous) {
    for_each_index(from, to, axes,
                   [](const std::byte* item, std::byte* place) { std::memcpy(place, item, sizeof(Item)); });
    return;
  }
  const CopyAxis across = *found;
  const CopyAxis down = axes.back();
  axes.erase(found);
  axes.pop_back();
  for_each_index(from, to, axes,
                 [&](const std::byte* plane, std::byte* place) { transpose<Item>(plane, place, across, down); });
}

}  // namespace

std::vector<CopyAxis> copy_axes(std::span<const uint64_t> shape, std::span<const int64_t> from_strides,
                                std::span<const int64_t> to_strides, size_t item_size) {
  const auto width = static_cast<int64_t>(item_size);
  std::vector<CopyAxis> axes;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] > 1) axes.push_back({shape[axis], from_strides[axis] * width, to_strides[axis] * width});
  }
  return axes;
}

void strided_copy(const std::byte* from, std::byte* to, size_t size, std::vector<CopyAxis> axes) {
  std::ranges::sort(axes, std::greater{}, [](const CopyAxis& axis) { return std::abs(axis.to_step); });
  if (size <= sizeof(uint64_t) && std::has_single_bit(size)) {
    constexpr std::array by_size{copy_items<uint8_t>, copy_items<uint16_t>, copy_items<uint32_t>, copy_items<uint64_t>};
    by_size.at(static_cast<size_t>(std::countr_zero(size)))(from, to, axes);
  } else {
    for_each_index(from, to, axes, [size](const std::byte* row, std::byte* place) { std::memcpy(place, row, size); });
  }
}

void gather(const std::byte* from, int64_t step, size_t size, size_t count, std::byte* to) {
  if (size <= sizeof(uint64_t) && std::has_single_bit(size)) {
    constexpr std::array by_size{gather_by_step<uint8_t>, gather_by_step<uint16_t>, gather_by_step<uint32_t>,
                                 gather_by_step<uint64_t>};
    by_size.at(static_cast<size_t>(std::countr_zero(size)))(from, step, count, to);
  } else {
    for (size_t at = 0; at < count; ++at) std::memcpy(to + at * size, from + static_cast<int64_t>(at) * step, size);
  }
}

}  // namespace streak::array
