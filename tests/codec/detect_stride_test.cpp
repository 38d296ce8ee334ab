#include "codec/detect_stride.hpp"

#include <doctest/doctest.h>

#include "helpers/codec.hpp"

namespace streak::test {
namespace {

size_t find_stride(const RunList& runs) {
  Buffer scratch;
  return codec::find_stride(runs, scratch).items;
}

}  // namespace

TEST_CASE("strides are found, from narrow rows to rows of 2^18 items and of thousands of runs") {
  Random random{1};
  Buffer buffer;
  for (const Volume& volume :
       {Volume{.width = 1, .stride = 17, .rows = 600, .blobs = 12},
        Volume{.width = 2, .stride = 181, .rows = 217, .slices = 4}, Volume{.width = 3, .stride = 1920, .rows = 300},
        Volume{.width = 16, .stride = 512, .rows = 100},
        Volume{.width = 1, .stride = size_t{1} << 18, .rows = 16, .blobs = 200},
        Volume{.width = 1, .stride = 200'000, .rows = 20, .blobs = 8000}}) {
    CHECK(find_stride(runs_of(random_volume(random, volume), volume.width, buffer)) == volume.stride);
  }
}

TEST_CASE("rows of two items are found") {
  Data pairs;
  for (size_t row = 0; row < 500; ++row)
    pairs.insert(pairs.end(), {std::byte{1}, static_cast<std::byte>(2 + row / 50)});
  Buffer buffer;
  CHECK(find_stride(runs_of(pairs, 1, buffer)) == 2);
}

TEST_CASE("rows that are all unlike are found by their margins") {
  Random random{3};
  Buffer buffer;
  for (const size_t stride : {700U, 4001U}) {
    Data page(100 * stride);
    for (size_t row = 10; row < 90; ++row) {
      for (size_t at = 200; at < 500; ++at) page[row * stride + at] = static_cast<std::byte>(random.between(1, 255));
    }
    CHECK(find_stride(runs_of(page, 1, buffer)) == stride);
  }
}

TEST_CASE("the gaps between columns are not taken for margins") {
  Random random{5};
  Buffer buffer;
  constexpr size_t stride = 2650;
  for (const size_t columns : {2U, 3U, 4U}) {
    Data page(100 * stride);
    for (size_t row = 10; row < 90; ++row) {
      for (size_t column = 0; column < columns; ++column) {
        for (size_t at = 0; at < 300; ++at)
          page[row * stride + 200 + column * 500 + at] = static_cast<std::byte>(random.between(1, 255));
      }
    }
    CHECK(codec::find_stride_by_margins(runs_of(page, 1, buffer)) == stride);
  }
}

TEST_CASE("the pitch of letters is not taken for the stride") {
  Random random{4};
  Buffer buffer;
  for (const size_t stride : {1500U, 5001U})
    CHECK(find_stride(runs_of(random_page(random, stride), 1, buffer)) == stride);
}

TEST_CASE("runs without rows have no stride") {
  Random random{2};
  Buffer buffer;
  for (const size_t size : {size_t{1}, 3 * KiB, 1 * MiB}) {
    CHECK(find_stride(runs_of(random_runs(random, {.size = size}), 1, buffer)) == 0);
  }
}

TEST_CASE("slices are found in a volume, and not in one picture") {
  Random random{3};
  Buffer buffer;
  const Data volume = random_volume(random, {.stride = 150, .rows = 97, .slices = 6});
  CHECK(codec::find_slice_rows(runs_of(volume, 1, buffer), 150) == 97);
  const Data picture = random_volume(random, {.stride = 2000, .rows = 500, .blobs = 100});
  CHECK(codec::find_slice_rows(runs_of(picture, 1, buffer), 2000) == 0);
}

}  // namespace streak::test
