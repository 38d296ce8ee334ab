// tests/python/coco_test.py compares the same code with pycocotools.
#include <doctest/doctest.h>

#include <streak/masks.hpp>

#include "helpers/codec.hpp"

namespace streak::test {

using Pixels = std::vector<uint8_t>;

TEST_CASE("masks go to COCO's counts and back, and are measured") {
  const Pixels pixels{0, 1, 1, 0, 1, 0, 1, 1, 0, 1, 0, 0};
  const CocoMasks masks{pixels, 2, {2, 3}};
  CHECK(std::ranges::equal(masks.counts(0), std::array{2U, 3U, 1U}));
  CHECK(masks.text(0) == "231");
  CHECK(CocoMasks{Pixels{0, 0, 7, 9, 255, 0}, 1, {2, 3}, Order::fortran}.text(0) == "231");

  CocoMasks parsed;
  parsed.add({2, 3}, masks.text(0));
  parsed.add({2, 3}, std::vector<int64_t>{0, 3, 3});
  Pixels decoded(pixels.size());
  parsed.decode(decoded);
  CHECK(decoded == pixels);

  std::vector<int64_t> areas(2);
  std::vector<double> boxes(8);
  masks.measure(areas, boxes);
  CHECK(areas == std::vector<int64_t>{3, 3});
  CHECK(boxes == std::vector<double>{1, 0, 2, 2, 0, 0, 2, 2});
  std::vector<double> scores(4);
  masks.iou(parsed, {}, scores);
  CHECK(scores == std::vector{1.0, 0.2, 0.2, 1.0});
  masks.iou(parsed, std::array{false, true}, scores);
  CHECK(scores == std::vector{1.0, 1.0 / 3, 0.2, 1.0});
}

TEST_CASE("wrong counts add no mask, and wrong sizes are refused") {
  CocoMasks masks;
  CHECK(contains(failure_of([&] { masks.add({2, 3}, "25"); }), "overflow the shape 2x3"));
  CHECK(contains(failure_of([&] { masks.add({2, 3}, std::vector<int64_t>{2, 3}); }), "1 pixels short"));
  CHECK(contains(failure_of([&] { masks.add({70'000, 70'000}, "0"); }), "more pixels"));
  masks.add({2, 3}, "24");
  masks.add({3, 2}, "6");
  CHECK(std::ranges::equal(masks.counts(), std::array{2U, 4U, 6U}));

  Pixels pixels(11);
  std::vector<double> numbers(4);
  CHECK(contains(failure_of([&] { masks.decode(pixels); }), "11 pixels, but the masks need 12"));
  CHECK(contains(failure_of([&] { CocoMasks{pixels, 2, {2, 3}}.count(); }), "11 pixels"));
  CHECK(contains(failure_of([&] { masks.measure({}, numbers); }), "0 areas"));
  CHECK(contains(failure_of([&] { masks.iou(masks, {}, numbers); }), "not all of one size"));
}

}  // namespace streak::test
