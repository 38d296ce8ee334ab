// Each kind of data gets the coding that is meant for it, and is the smaller for it.
#include <doctest/doctest.h>
#include <zstd.h>

#include <cmath>

#include "codec/palette.hpp"
#include "container/record.hpp"
#include "container/records.hpp"
#include "engine/host.hpp"
#include "helpers/codec.hpp"
#include "helpers/frames.hpp"
#include "runs/items.hpp"

namespace streak::test {
namespace {

using codec::Coding;

// Checks the round trip and the first frame's coding on the way.
size_t size_as(Coding coding, const Data& plain, const Options& options = {}) {
  const Data file = encode(plain, options);
  CHECK(name_of(static_cast<Coding>(type_of(file))) == name_of(coding));
  CHECK(first_difference(decode(file), plain) == no_difference);
  return file.size();
}

size_t size_by_zstd(const Data& plain) {
  Data packed(ZSTD_compressBound(plain.size()));
  return ZSTD_compress(packed.data(), packed.size(), plain.data(), plain.size(), ZSTD_CLEVEL_DEFAULT);
}

Data byte_swapped(Data items, size_t width) {
  for (size_t at = 0; at < items.size(); at += width) std::ranges::reverse(std::span{items}.subspan(at, width));
  return items;
}

Data text(Random& random, size_t size) {
  std::string words;
  while (words.size() < size) words += "word" + std::to_string(random.between(0, 999)) + ' ';
  return bytes_of(words);
}

}  // namespace

TEST_CASE("a volume shrinks from level to level") {
  Random random{1};
  const Data volume = random_volume(random, {.width = 4, .stride = 300, .rows = 200, .slices = 8});
  const size_t plain_runs = size_as(Coding::bitpacked, volume, {.level = 0});
  const size_t packed_runs = size_as(Coding::runs, volume, {.level = 1});
  const size_t rows = size_as(Coding::linked, volume);
  CHECK(packed_runs < plain_runs / 2);
  CHECK(rows < packed_runs * 7 / 8);  // These slices are so alike that zstd does well on plain runs too.
  CHECK(size_as(Coding::mixed, volume, {.level = 9}) < rows * 9 / 10);
}

TEST_CASE("a header or big-endian samples cost next to nothing") {
  Random random{2};
  const Data volume = random_volume(random, {.width = 4, .stride = 300, .rows = 200, .slices = 20});
  const size_t told = size_as(Coding::linked, volume, {.width = 4, .stride = 300});
  for (const size_t header : {0U, 15U, 126U, 353U}) {
    CHECK(size_as(Coding::linked, joined({Data(header, std::byte{' '}), byte_swapped(volume, 4)})) < told + told / 20);
  }
}

TEST_CASE("values that collide in the table of labels still get theirs in the order in which they first appear") {
  constexpr size_t values = 3000;
  constexpr size_t run_items = 4;
  constexpr uint64_t unscrambler = 0xF1DE83E19937733D;
  std::vector<uint64_t> row;
  for (uint64_t hash = 0; hash < values; ++hash) {
    const uint64_t folded = hash * unscrambler;
    const uint64_t value = folded ^ folded >> 32;
    REQUIRE(value_hash<8>(reinterpret_cast<const std::byte*>(&value)) == hash);
    row.insert(row.end(), run_items, value);
  }
  const ByteView bytes = std::as_bytes(std::span{row});
  const Data plain = joined({bytes, bytes, bytes});
  Buffer runs;
  codec::Workspace workspace;
  const auto labelled = label_runs(runs_of(plain, 8, runs), workspace);
  REQUIRE(labelled.palette.size() == 8 * values);
  for (size_t run = 0; run < 3 * values; ++run) REQUIRE(labelled.runs.labels[run] == run % values);
}

TEST_CASE("a stride that does not help is not used") {
  Random random{3};
  const Data plain = random_runs(random, {.size = 1 * MiB, .width = 2});
  CHECK(size_as(Coding::runs, plain, {.stride = 1000}) == size_as(Coding::runs, plain, {.stride = 0}));
}

TEST_CASE("sorted values become differences, in either byte order") {
  Random random{4};
  Data keys;
  for (uint64_t key = 1'000'000; keys.size() < 1 * MiB; key += random.between(1, 3)) {
    const auto bytes = std::as_bytes(std::span{&key, 1});
    for (size_t copies = random.between(8, 11); copies > 0; --copies)
      keys.insert(keys.end(), bytes.begin(), bytes.end());
  }
  const size_t plain_runs = size_as(Coding::runs, keys, {.level = 1});
  CHECK(size_as(Coding::differences, keys) < plain_runs / 2);
  CHECK(size_as(Coding::differences, byte_swapped(keys, 8)) < plain_runs / 2);
}

TEST_CASE("data without runs goes to zstd, but for level 0") {
  Random random{5};
  const Data words = text(random, 100 * KiB);
  CHECK(size_as(Coding::bitpacked, words, {.level = 0}) < words.size());
  CHECK(size_as(Coding::stored, random.bytes(100 * KiB), {.level = 0}) == 100 * KiB + 96);
  CHECK(size_as(Coding::sparse, words) <= size_by_zstd(words) + 110);
}

TEST_CASE("the default level finds repeats as far back as plain zstd does, and level 1 is the quick one") {
  Random random{5};
  const Data words = text(random, 700 * KiB);
  const Data twice = joined({words, words});
  CHECK(size_as(Coding::sparse, twice) <= size_by_zstd(twice) + 110);
  CHECK(size_as(Coding::sparse, twice, {.level = 1}) > size_by_zstd(twice) * 3 / 2);
}

TEST_CASE("noise between long runs is no larger than zstd makes it, whatever its share") {
  Random random{6};
  for (const size_t gap : {1 * KiB, 12 * KiB, 100 * KiB, 1000 * KiB}) {
    Data image;
    while (image.size() < 3 * MiB) image = joined({image, text(random, 3000), Data(random.between(gap / 2, gap))});
    const Data file = encode(image);
    CHECK(file.size() <= size_by_zstd(image) * 102 / 100 + 100);
    CHECK(first_difference(decode(file), image) == no_difference);
  }
}

TEST_CASE("padded records are no larger than zstd makes them") {
  Random random{9};
  std::string table;
  while (table.size() < 2 * MiB) {
    const size_t name = random.between(0, 11);
    const std::string field = std::string{"abcdefghijklmnop"}.substr(name / 4, 3 + name);
    table += field + std::string(64 - field.size(), ' ');
  }
  CHECK(encode(bytes_of(table)).size() <= size_by_zstd(bytes_of(table)) * 102 / 100 + 100);
}

TEST_CASE("an enlarged picture is no larger for prediction") {
  Random random{10};
  const Data picture = enlarged(random.bytes(20'000), {.stride = 200}, 8);
  for (const int level : {2, 5})
    CHECK(encode(picture, {.level = level}).size() <= encode(picture, {.level = 1}).size());
}

TEST_CASE("slices that repeat are found, though prediction does not look so far") {
  Random random{7};
  const Data slice = random_volume(random, {.stride = 256, .rows = 256, .blobs = 60});
  Data stack;
  for (int copy = 0; copy < 40; ++copy) stack = joined({stack, slice});
  CHECK(encode(stack).size() < 2 * encode(slice).size());
  CHECK(encode(stack).size() <= size_by_zstd(stack));
}

TEST_CASE("a field that changes a little from day to day follows the day before") {
  Random random{11};
  constexpr size_t day_items = size_t{400} * 300;
  Data field = random_volume(random, {.stride = 400, .rows = 300, .blobs = 300});
  Data series;
  for (int day = 0; day < 30; ++day) {
    for (int change = 0; change < 150; ++change) {
      std::fill_n(&field[random.between(0, day_items - 9)], 8, static_cast<std::byte>(random.between(0, 3)));
    }
    series.insert(series.end(), field.begin(), field.end());
  }
  const size_t by_days = encode(series, {.stride = day_items}).size();
  CHECK(by_days < encode(series, {.stride = 400}).size() * 9 / 10);
  CHECK(encode(series).size() <= by_days * 102 / 100);
}

TEST_CASE("contours that creep follow the day before too") {
  Data series;
  for (int day = 0; day < 30; ++day) {
    for (int row = 0; row < 300; ++row) {
      for (int column = 0; column < 400; ++column) {
        const double height = std::sin(column / 23.0 + 3 * std::sin(row / 17.0)) + std::sin(row * column / 3e3);
        series.push_back(
            static_cast<std::byte>(static_cast<int>(9 + 2 * height + day * std::sin(column / 50.0) / 100)));
      }
    }
  }
  const size_t by_days = encode(series, {.stride = 400 * 300}).size();
  CHECK(by_days < encode(series, {.stride = 400}).size() * 9 / 10);
  CHECK(encode(series).size() <= by_days * 102 / 100);
}

TEST_CASE("a smooth slope is not taken for an enlarged picture") {
  std::vector<uint16_t> heights;
  for (int row = 0; row < 600; ++row) {
    for (int column = 0; column < 1000; ++column) {
      const double hills = 40 * std::sin(column / 90.0 + std::sin(row / 40.0)) + 20 * std::sin((row + column) / 170.0);
      heights.push_back(static_cast<uint16_t>(5000 + hills + row * column / 3e3));
    }
  }
  const ByteView slopes = std::as_bytes(std::span{heights});
  CHECK(encode(slopes).size() < encode(slopes, {.stride = 0}).size() * 95 / 100);
}

TEST_CASE("every instruction set mixes alike") {
  Random random{12};
  for (const size_t slices : {1U, 6U}) {
    const Data volume = random_volume(random, {.stride = 300, .rows = 200, .slices = slices, .blobs = 40});
    size_as(Coding::mixed, volume, {.level = 6});
    const Data expected = encode(volume, {.level = 6});
    for_each_instruction_set([&] {
      CHECK(first_difference(encode(volume, {.level = 6}), expected) == no_difference);
      CHECK(first_difference(decode(expected), volume) == no_difference);
    });
  }
}

TEST_CASE("causal masks get the stride of their rows, though whole masks repeat") {
  Data masks;
  for (size_t row = 0; row < 4096; ++row) {
    masks.resize(masks.size() + row % 512 + 1, std::byte{1});
    masks.resize((row + 1) * 512);
  }
  CHECK(encode(masks).size() < size_by_zstd(masks) / 2);
  CHECK(encode(masks).size() < encode(masks, {.level = 1}).size() / 2);
}

TEST_CASE("enlarged noise is no larger than level 1 or zstd makes it, at any width") {
  Random random{13};
  for (const size_t width : {1U, 3U, 4U}) {
    for (const size_t scale : {2U, 3U, 6U, 10U}) {
      INFO("width ", width, ", scale ", scale);
      const Data picture = enlarged(random.bytes(width * 500 * 60), {.width = width, .stride = 500}, scale);
      const size_t size = encode(picture).size();
      CHECK(size <= encode(picture, {.level = 1}).size() * 102 / 100);
      CHECK(size <= size_by_zstd(picture) * 103 / 100);
    }
  }
}

TEST_CASE("grey pixels with an alpha are items of four bytes") {
  Random random{14};
  Data page = random_page(random, 1000);
  for (std::byte& ink : page) ink = ink == std::byte{0} ? static_cast<std::byte>(random.between(0, 200)) : ink;
  const Data pixels = with_alpha(page);
  CHECK(encode(pixels) == encode(pixels, {.width = 4}));
}

TEST_CASE("black and white RGB pixels are items of three bytes, also behind a header") {
  Random random{15};
  const Data page = tripled(enlarged(random_page(random, 500), {.stride = 500}, 2));
  for (const Data& pixels : {page, joined({bytes_of("P6 1000 999 255\n"), page})}) {
    CHECK(first_frame(encode(pixels)).header.layout.width == 3);
    CHECK(encode(pixels).size() <= encode(pixels, {.width = 3, .stride = 1000}).size() * 102 / 100);
  }
}

TEST_CASE("a volume whose slices each come four times needs `rows`") {
  Random random{16};
  const Data volume = random_volume(random, {.stride = 200, .rows = 200, .slices = 12, .blobs = 90});
  Data resampled;
  for (size_t slice = 0; slice < 48; ++slice)
    resampled = joined({resampled, ByteView{volume}.subspan(slice / 4 * 40'000, 40'000)});
  CHECK(size_as(Coding::rows, resampled) < encode(resampled, {.stride = 0}).size());
}

TEST_CASE("a sparse array of floats is no larger than level 1 makes it") {
  Random random{17};
  for (const size_t one_in : {33U, 50U, 100U}) {
    std::vector<float> items(1 * MiB);
    for (float& item : items)
      item = random.between(1, one_in) == 1 ? static_cast<float>(random.between(1, 1 << 24)) / 0x1p24F : 0;
    const ByteView bytes = std::as_bytes(std::span{items});
    CHECK(encode(bytes).size() <= encode(bytes, {.level = 1}).size() * 102 / 100);
  }
}

TEST_CASE("higher levels cut larger frames") {
  Random random{8};
  const Data plain = random_runs(random, {.size = 3 * default_frame_size, .mean_run = 10'000});
  CHECK(split_records(encode(plain, {.level = 2})).size() == 4);
  CHECK(split_records(encode(plain, {.level = 3})).size() == 3);
  CHECK(split_records(encode(plain, {.level = 9})).size() == 2);
}

}  // namespace streak::test
