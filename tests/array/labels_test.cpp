#include <doctest/doctest.h>

#include <map>
#include <numeric>

#include "helpers/array.hpp"
#include "helpers/codec.hpp"
#include "helpers/files.hpp"
#include "spec/npy.hpp"
#include "spec/scalar.hpp"

namespace streak::test {
namespace {

Scalar value_at(const PlainArray& plain, size_t item) {
  return to_scalar(plain.dtype, &plain.items[item * plain.dtype.size()]);
}

// Each value's items, in the stored order.
std::map<Scalar, std::vector<size_t>, ScalarLess> items_by_value(const PlainArray& plain) {
  std::map<Scalar, std::vector<size_t>, ScalarLess> found;
  for (size_t item = 0; item < plain.size(); ++item) found[value_at(plain, item)].push_back(item);
  return found;
}

void require_extents(const Array& array, size_t label, const PlainArray& plain, const std::vector<size_t>& items) {
  const size_t axes = plain.shape.size();
  for (size_t axis = 0; axis < axes; ++axis) {
    Indices along(items.size());
    std::ranges::transform(items, along.begin(), [&](size_t item) { return plain.indices_of(item)[axis]; });
    const size_t at = label * axes + axis;
    REQUIRE(array.bounding_boxes().at(2 * at) == std::ranges::min(along));
    REQUIRE(array.bounding_boxes().at(2 * at + 1) == std::ranges::max(along) + 1);
    REQUIRE(array.centroids().at(at) ==
            std::accumulate(along.begin(), along.end(), 0.0) / static_cast<double>(along.size()));
  }
}

}  // namespace

TEST_CASE("labels, counts, boxes, centroids and places are those of the items") {
  for (uint64_t seed = 0; seed < 200; ++seed) {
    const ArraySample sample = random_array(seed, 4000);
    INFO(sample.description);
    const Array& array = sample.array;
    const auto expected = items_by_value(sample.plain);
    REQUIRE(array.labels().size() == expected.size());
    Random random{seed};
    for (size_t label = 0; const auto& [value, items] : expected) {
      REQUIRE(are_equal(array.labels()[label], value));
      REQUIRE(array.counts().at(label) == items.size());
      require_extents(array, label++, sample.plain, items);
      if (label > 12) continue;
      const auto k = random.pick<size_t>({0, items.size() - 1, random.between(0, items.size() - 1)});
      REQUIRE(array.locate(value, k) == sample.plain.indices_of(items[k]));
    }
  }
}

TEST_CASE("so are those of more labels than are joined at once") {
  constexpr uint32_t labels = 300'000;
  std::vector<uint32_t> items(size_t{2} * labels);
  for (uint32_t at = 0; at < items.size(); ++at) items[at] = labels - 1 - at % labels;
  const Array array{std::as_bytes(std::span{items}), Dtype{"u4"}, {2, labels}, Order::c, {.level = 0}};
  std::vector<double> centroids;
  std::vector<std::pair<Scalar, Scalar>> halved;
  centroids.reserve(items.size());
  halved.reserve(labels);
  for (uint32_t label = 0; label < labels; ++label) {
    centroids.insert(centroids.end(), {0.5, labels - 1.0 - label});
    halved.emplace_back(label, label / 2);
  }
  CHECK(array.centroids() == centroids);
  CHECK(array.counts() == Indices(labels, 2));
  CHECK(array.remap(halved).counts() == Indices(labels / 2, 4));
}

TEST_CASE("remap changes the labels that it names, and a mask is set where its label is") {
  for (uint64_t seed = 0; seed < 150; ++seed) {
    const ArraySample sample = random_array(seed, 6000);
    INFO(sample.description);
    PlainArray swapped = sample.plain;
    PlainArray mask{Dtype{"bool"}, swapped.shape, swapped.order, Data(swapped.size())};
    for (size_t item = 0; item < swapped.size(); ++item) {
      const Scalar value = value_at(swapped, item);
      mask.items[item] = std::byte{value == 0};
      if (value != 0 && value != 1 && value != 7) continue;
      std::copy_n(to_item_or_throw(swapped.dtype, value == 1 ? 0 : 1).begin(), swapped.dtype.size(),
                  &swapped.items[item * swapped.dtype.size()]);
    }
    REQUIRE(first_difference(decode(sample.array.remap({{0, 1}, {1, 0}, {7, 1}, {-77.25, 0}}).encoded()),
                             swapped.npy()) == no_difference);
    REQUIRE(first_difference(decode(sample.array.mask(0).encoded()), mask.npy()) == no_difference);
    REQUIRE(first_difference(decode(sample.array.encoded()), sample.plain.npy()) == no_difference);
  }
}

TEST_CASE("a remap that joins no runs keeps their coding, whatever the new values' range") {
  for (const char* name : {"u1", "u2", "u8"}) {
    const Dtype dtype{name};
    Random random{dtype.size()};
    PlainArray plain{
        dtype, {400, 300}, Order::c, random_volume(random, {.width = dtype.size(), .stride = 300, .rows = 400})};
    const Array array{plain.items, dtype, plain.shape, plain.order, {.frame_size = 64 * KiB}};
    std::vector<std::pair<Scalar, Scalar>> numbered;
    std::vector<std::pair<Scalar, Scalar>> back;
    for (const Scalar label : array.labels()) {
      numbered.emplace_back(label, numbered.size() + 1);
      back.emplace_back(numbered.size(), label);
    }
    const Array renumbered = array.remap(numbered);
    CHECK(renumbered.labels().back() == numbered.size());
    CHECK(renumbered.centroids() == array.centroids());
    CHECK(first_difference(renumbered.remap(back).encoded(), array.encoded()) == no_difference);
  }
}

TEST_CASE("a petabyte of one value is counted, cut and remapped at once") {
  const Indices shape{uint64_t{1} << 16, uint64_t{1} << 16, uint64_t{1} << 16};
  const Data start = make_npy_header(Dtype{"u4"}, shape);
  const Array array{Reader{write_frames(2, [&](size_t frame) {
    return frame == 0 ? Frame{Bytes{start}} : Fill{bytes_of(std::string{"\5\0\0\0", 4}), uint64_t{1} << 50};
  })}};
  CHECK(array.labels() == std::vector<Scalar>{5});
  CHECK(array.counts() == Indices{uint64_t{1} << 48});
  CHECK(array.centroids() == std::vector<double>(3, 32767.5));
  CHECK(array.locate(5, (uint64_t{1} << 48) - 2) == Indices{65535, 65535, 65534});
  CHECK(array.remap({{5, 9}}).labels() == std::vector<Scalar>{9});
  std::array<uint32_t, 2> out{};
  array.mask(6).remap({{0, 1}}).read({{9, 2, 60000}, {7, 2}, {3, 2}}, std::as_writable_bytes(std::span{out}));
  CHECK(out == std::array{0x01010101U, 0x01010101U});
}

TEST_CASE("a label that is missing, or that the dtype cannot hold, is named") {
  const Array array{bytes_of("aab"), Dtype{"u1"}, {3}};
  CHECK(failure_of([&] { array.locate('a', 2); }) == "the label 97 has 2 items, so none is number 2");
  CHECK(failure_of([&] { array.locate(300, 0); }) == "the label 300 has 0 items, so none is number 0");
  CHECK(failure_of([&] { array.remap({{'a', 256}}); }) == "the dtype |u1 cannot hold 256");
  CHECK(array.mask(0.5).labels() == std::vector<Scalar>{0});
}

TEST_CASE("a float's label is the nearest that it holds") {
  const std::array items{0.1F, 0.2F};
  const Array array{std::as_bytes(std::span{items}), Dtype{"float32"}, {2}};
  CHECK(array.locate(0.2, 0) == Indices{1});
  CHECK(array.remap({{0.1, 0.3}}).labels() == std::vector<Scalar>{0.2F, 0.3F});
}

TEST_CASE("an array is saved, also over its own file, and damage in it is found") {
  const ArraySample sample = random_array(3, 6000);
  const Folder folder;
  sample.array.save(folder / "a");
  Array{folder / "a"}.save(folder / "a");
  CHECK(decode(folder.read("a")) == sample.plain.npy());

  Random random{1};
  Data encoded = Array{random.bytes(9000), Dtype{"u1"}, {9000}}.encoded();
  encoded[5000] ^= std::byte{1};
  const Array damaged{Reader{encoded}};
  Data out(1);
  CHECK(code_of([&] { damaged.labels(); }) == Error::Code::corrupt);
  CHECK(code_of([&] { damaged.mask(1); }) == Error::Code::corrupt);
  CHECK(code_of([&] { damaged.read({{}}, out); }) == Error::Code::corrupt);
}

}  // namespace streak::test
