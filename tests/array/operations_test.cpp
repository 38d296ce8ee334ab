// The C++ interface, and the threads. The Python tests hold the results against SciPy's.
#include "helpers/operations.hpp"

#include <doctest/doctest.h>

#include "array/stored_array.hpp"
#include "helpers/codec.hpp"

namespace streak::test {
namespace {

// Each digit is an item.
Array picture(std::string_view digits, uint64_t rows, const Options& options = {}) {
  Data items;
  for (const char digit : digits) items.push_back(static_cast<std::byte>(digit - '0'));
  return Array{items, Dtype{"u1"}, {rows, items.size() / rows}, Order::c, options};
}

std::string digits_of(const Array& array) {
  Data items(array.shape()[0] * array.shape()[1]);
  astype(array, Dtype{"u1"}).read({}, items);
  std::string digits;
  for (const std::byte item : items) digits += static_cast<char>('0' + std::to_integer<int>(item));
  return digits;
}

}  // namespace

TEST_CASE("each operation on a small picture") {
  // clang-format off
  const Array a = picture("11102"
                          "10120"
                          "11101", 3);
  CHECK(digits_of(components(a)) ==      "11102" "10120" "11103");
  CHECK(digits_of(components(a, 1)) ==   "11102" "10130" "11104");
  CHECK(digits_of(keep_largest(a, 1)) == "11102" "10100" "11100");
  CHECK(digits_of(remove_small(a, 2)) == "11102" "10120" "11100");
  CHECK(digits_of(fill_holes(a)) ==      "11102" "11120" "11101");
  CHECK(digits_of(where(a == 1, 7, a)) == "77702" "70720" "77707");
  CHECK(digits_of(~(a < 2) | (a == 0)) == "00011" "01011" "00010");
  // clang-format on
  CHECK(digits_of(resize(a, {1, 10})) == "1100112200");
  CHECK(digest_of(overlap(a, fill_holes(a))) == "0 0 3;0 1 1;1 1 9;2 2 2;");
  CHECK(digest_of(compare(picture("1100", 1), picture("1002", 1), {.surface = true, .tolerance = 0})) ==
        "1 2 1 1 0.666666667 0.5 1 0.95 0.333333333 0.666666667;2 0 1 0 0 0 inf inf inf 0;");
}

TEST_CASE("any number of threads gives the same results") {
  for (uint64_t seed = 0; seed < 60; ++seed) {
    const uint64_t length = seed == 0 || seed == 3 ? 80 : 12;
    const LabelPair alone = random_labels(seed, length, {.threads = 1});
    INFO(alone.description);
    REQUIRE(results_of(alone) == results_of(random_labels(seed, length, {.threads = 3})));
  }
}

TEST_CASE("a result is saved as its items would be") {
  const Array result = fill_holes(picture("111101111", 3));
  CHECK(result.encoded() == picture("111111111", 3).encoded());
}

TEST_CASE("encoded operands whose runs would pass the limit are streamed, with the same results") {
  const std::vector<uint64_t> shape{70, 300, 300};
  const auto noise = [&](uint64_t seed, const char* dtype, const Options& options) {
    Data items = Random{seed}.bytes(shape_bytes(shape, Dtype{dtype}.size()));
    for (std::byte& item : items) item &= std::byte{7};
    std::fill_n(&items[items.size() / 2], items.size() / 8, std::byte{});
    return std::pair{Array{items, Dtype{dtype}, shape, Order::c, options},
                     array::with_runs_of(items, {Dtype{dtype}, shape}, {.level = 0, .frame_size = options.frame_size})};
  };
  const auto [a, whole_a] = noise(1, "u1", {.level = 0, .threads = 3, .max_output = 20 * MiB, .frame_size = 100'001});
  const auto [b, whole_b] = noise(2, ">i2", {.level = 0, .max_output = 20 * MiB, .frame_size = 64 * KiB});
  CHECK(contains(failure_of([&, &operand = a] { components(operand); }), "max_output"));
  CHECK(digest_of(overlap(a, b)) == digest_of(overlap(whole_a, whole_b)));
  CHECK(digest_of(overlap(a, whole_b)) == digest_of(overlap(whole_a, b)));
  CHECK(digest_of(overlap(a == b, a == 9)) == digest_of(overlap(whole_a == whole_b, whole_a == 9)));
  CHECK(first_difference(where(a, b, 9).encoded(), where(whole_a, whole_b, 9).encoded()) == no_difference);
}

TEST_CASE("so is a fill whose pattern has runs") {
  const uint64_t items = 6 * MiB;
  const Data encoded = write_frames(1, [&](size_t) { return Fill{bytes_of("aab"), items}; });
  const Array stripes{Reader{encoded, {.threads = 1, .max_output = 16 * MiB}}, Dtype{"u1"}, {items}};
  CHECK(digest_of(overlap(stripes, stripes)) == "97 97 4194304;98 98 2097152;");
}

TEST_CASE("lists past the limits are refused") {
  CHECK(contains(failure_of([] { resize(picture("12", 1), {uint64_t{1} << 40, 2}); }), "the limit is 2147483647"));
  const Array limited = picture("12", 1, {.max_output = 4096});
  CHECK(contains(failure_of([&] { resize(limited, {10'000, 2}); }), "max_output is 4096"));
}

}  // namespace streak::test
