// Sources of runs: rows, tables and changes of order, beside loops over the items.
#include <doctest/doctest.h>

#include <random>

#include "array/sources/transpose.hpp"
#include "array/stored_array.hpp"
#include "runs/run_table.hpp"

namespace streak {
namespace {

using Items = std::vector<std::byte>;

Items random_items(std::mt19937& random, const ArraySpec& spec, size_t longest_run) {
  Items items;
  while (items.size() < spec.items_size()) {
    Items item(spec.dtype.size());
    item[random() % item.size()] = static_cast<std::byte>(random() % 3);
    for (size_t left = random() % longest_run + 1; left > 0; --left)
      items.insert(items.end(), item.begin(), item.end());
  }
  items.resize(spec.items_size());
  return items;
}

// In pieces that cut items.
RunSourcePtr pieces_of(const ArraySpec& spec, ByteView items) {
  return source_of(spec, [items]() mutable {
    const size_t size = std::min<size_t>(items.size(), 1001);
    return std::exchange(items, items.subspan(size)).first(size);
  });
}

Items expanded(RunSource& source) {
  Items items;
  io::VectorSink sink{items};
  expand_to(source, sink);
  return items;
}

Items in_other_order(const ArraySpec& spec, ByteView items, Order other) {
  const size_t width = spec.dtype.size();
  const auto from = strides_of(spec.shape, spec.order);
  const auto to = strides_of(spec.shape, other);
  Items moved(items.size());
  for (size_t item = 0; item < spec.item_count(); ++item) {
    size_t place = 0;
    for (size_t axis = 0; axis < spec.shape.size(); ++axis)
      place += item / static_cast<size_t>(from[axis]) % spec.shape[axis] * static_cast<size_t>(to[axis]);
    copy_into(std::span{moved}.subspan(place * width), items.subspan(item * width, width));
  }
  return moved;
}

TEST_CASE("a change of order moves each item, whatever the runs and the frames") {
  std::mt19937 random{1};  // NOLINT(bugprone-random-generator-seed)
  const std::vector<Shape> shapes{{}, {0, 4}, {9}, {1, 700}, {300, 70}, {3, 5000}, {20, 1, 30, 40}, {2, 3, 4, 5, 6, 7}};
  for (const Shape& shape : shapes) {
    for (const char* dtype : {"u1", ">i2", "f8", "c16"}) {
      for (const size_t longest_run : {1UL, 40UL, 3000UL, 100'000UL}) {
        const bool is_fortran = random() % 2 == 0;
        const ArraySpec spec{Dtype{dtype}, shape, is_fortran ? Order::fortran : Order::c};
        const Order other = is_fortran ? Order::c : Order::fortran;
        INFO(shape_text(shape), " of ", spec.dtype.str(), ", runs up to ", longest_run);
        const Items items = random_items(random, spec, longest_run);
        const Items wanted = in_other_order(spec, items, other);
        CHECK(expanded(*array::in_order(pieces_of(spec, items), other, {})) == wanted);

        const Array stored{items, spec.dtype, shape, spec.order, {.width = 3, .frame_size = 4096}};
        pipeline::Pass pass{Options{}};
        CHECK(expanded(*array::in_order(array::StoredArray::of(stored).items(pass), other, {})) == wanted);
      }
    }
  }
}

TEST_CASE("a row cursor gives each row's runs, with no two neighbours equal") {
  std::mt19937 random{2};  // NOLINT(bugprone-random-generator-seed)
  const ArraySpec spec{Dtype{"u4"}, {50, 130}};
  const ArraySpec row_spec{spec.dtype, {130}};
  for (const size_t longest_run : {1UL, 20UL, 1000UL}) {
    const Items items = random_items(random, spec, longest_run);
    const RunSourcePtr source = pieces_of(spec, items);
    RowCursor rows{*source};
    Items joined;
    while (!rows.is_at_end()) {
      const RunTable& row = rows.next(130);
      REQUIRE(row.items() == 130);
      for (size_t run = 1; run < row.count(); ++run) CHECK(!std::ranges::equal(row.value(run), row.value(run - 1)));
      std::ranges::copy(expanded(*source_of(row_spec, row)), std::back_inserter(joined));
    }
    CHECK(joined == items);
    CHECK_THROWS_AS(rows.next(1), Error);
  }
}

TEST_CASE("a fill is never expanded, to be tabled or transposed") {
  constexpr uint64_t length = 1 << 20;
  RunTable table;
  table.add(std::array{std::byte{0}}, length * length - 1);
  table.add(std::array{std::byte{7}}, 1);
  const ArraySpec spec{Dtype{"u1"}, {length, length}};
  const RunTable turned = read_table(*array::in_order(source_of(spec, table), Order::fortran, {}));
  CHECK(turned.ends == table.ends);
  CHECK(turned.values == table.values);
}

}  // namespace
}  // namespace streak
