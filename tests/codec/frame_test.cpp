#include "runs/frame.hpp"

#include <doctest/doctest.h>

#include <array>

#include "helpers/samples.hpp"

namespace streak::test {

TEST_CASE("a fill keeps the shortest period of its pattern") {
  CHECK(Fill{bytes_of("aaaa"), 9}.pattern().size() == 1);
  CHECK(Fill{bytes_of("ababab"), 9}.pattern().size() == 2);
  CHECK(Fill{bytes_of("ababa"), 9}.pattern().size() == 5);
}

TEST_CASE("a fill absorbs only what carries its pattern on") {
  Fill fill{bytes_of("abc"), 4};
  CHECK_FALSE(fill.absorb({bytes_of("abc"), 5}));
  CHECK_FALSE(fill.absorb({bytes_of("b"), 5}));
  CHECK(fill.absorb({bytes_of("bca"), 5}));
  CHECK(fill.size() == 9);
}

TEST_CASE("repeat_into covers any size with any pattern") {
  Random random{1};
  for (size_t width = 1; width <= max_width; ++width) {
    for (const size_t size : {size_t{1}, width, 5 * width + 1, 40 * KiB + 3}) {
      const Data pattern = random.bytes(width);
      Data expected(size);
      for (size_t i = 0; i < size; ++i) expected[i] = pattern[i % width];
      Data made(size);
      repeat_into(made, pattern);
      REQUIRE(first_difference(made, expected) == no_difference);
    }
  }
}

TEST_CASE("one run is a fill only if the odd bytes at both ends go with it") {
  const Data value = bytes_of("abc");
  const std::array<uint32_t, 1> lengths{2};
  const auto frame = [&](std::string_view head, std::string_view tail) {
    return simplified({.size = 9, .head = bytes_of(head), .list = {3, value, lengths}, .tail = bytes_of(tail)});
  };
  const Frame periodic = frame("c", "ab");
  CHECK(first_difference(std::get<Fill>(periodic).pattern(), bytes_of("cab")) == no_difference);
  CHECK(std::holds_alternative<Runs>(frame("x", "ab")));
  CHECK(std::holds_alternative<Runs>(frame("c", "ax")));
}

}  // namespace streak::test
