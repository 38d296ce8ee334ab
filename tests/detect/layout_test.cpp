#include "detect/layout.hpp"

#include <doctest/doctest.h>

#include "support/codec.hpp"

namespace streak::test {

TEST_CASE("every width and phase is detected, in small frames and in whole ones") {
  Random random{1};
  for (size_t width = 1; width <= max_width; ++width) {
    for (const size_t size : {20 * KiB, 1 * MiB}) {
      const size_t header = random.between(0, 100);
      INFO("width ", width, ", header ", header, ", size ", size);
      const auto guess = detect::guess_layout({.plain = random_runs(random, {size, width, header})});
      CHECK(guess.layout.width == width);
      CHECK(guess.layout.phase == header % width);
      CHECK_FALSE(guess.dense);
    }
  }
}

TEST_CASE("where phases tie, items line up with the start of the stream") {
  Data labels;
  for (uint8_t label = 1; label < 200; ++label) {
    for (int i = 0; i < 20; ++i) labels.insert(labels.end(), {std::byte{label}, {}, {}});
  }
  CHECK(detect::guess_layout({.plain = labels}).layout == Layout{3, 0});
  CHECK(detect::guess_layout({.plain = ByteView{labels}.subspan(1), .offset = 3001}).layout == Layout{3, 2});
}

TEST_CASE("a given width is kept, and its phase is still detected") {
  Random random{2};
  const Data plain = random_runs(random, {.size = 1 * MiB, .width = 4, .header = 3});
  CHECK(detect::guess_layout({.plain = plain, .given_width = 4}).layout == Layout{4, 3});
  CHECK(detect::guess_layout({.plain = plain, .given_width = 8}).layout.width == 8);
}

TEST_CASE("noise is dense") { CHECK(detect::guess_layout({.plain = Random{3}.bytes(1 * MiB)}).dense); }

TEST_CASE("a small object on a wide background gets its width, wherever it lies") {
  Random random{4};
  for (const size_t width : {2U, 3U, 4U, 8U}) {
    const Data object = random_runs(random, {.size = 1000 * width, .width = width});
    for (int place = 0; place < 4; ++place) {
      Data plain(grid_bytes);
      std::ranges::copy(object, &plain[random.between(0, 400'000) * width]);
      CHECK(encode(plain, {.level = 0}).size() == encode(plain, {.level = 0, .width = width}).size());
    }
  }
}

}  // namespace streak::test
