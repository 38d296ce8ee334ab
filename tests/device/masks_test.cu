// <streak/masks.cuh> beside plain loops over pixels.
#include <cuda_fp16.h>
#include <thrust/iterator/counting_iterator.h>

#include <streak/masks.cuh>

#include "harness.cuh"
#include "samples.hpp"

namespace streak::test {
namespace {

using device::MaskRuns;
using device::MaskShape;
using Pixels = std::vector<uint8_t>;

// Each mask has its own chance of an edge, from none to every pixel.
Pixels random_masks(MaskShape shape, uint64_t seed) {
  Random random{seed};
  Pixels pixels(shape.masks * shape.height * shape.width);
  for (int64_t mask = 0; mask < shape.masks; ++mask) {
    const int64_t mean_run = int64_t{1} << below(random, 14);
    bool is_set = below(random, 2) == 0;
    for (int64_t place = 0; place < shape.height * shape.width; ++place) {
      if (below(random, mean_run) == 0) is_set = !is_set;
      pixels[(mask * shape.height + place % shape.height) * shape.width + place / shape.height] = is_set ? 1 : 0;
    }
  }
  return pixels;
}

struct Expected {
  Expected(const Pixels& pixels, MaskShape shape) {
    for (int64_t mask = 0; mask < shape.masks; ++mask) add(pixels.data() + mask * shape.height * shape.width, shape);
  }

  void add(const uint8_t* pixels, MaskShape shape) {
    int64_t area = 0;
    int64_t box[] = {shape.width, shape.height, 0, 0};
    counts.push_back(0);
    for (int64_t place = 0, last = 0; place < shape.height * shape.width; ++place) {
      const int64_t at[] = {place / shape.height, place % shape.height};
      const int64_t pixel = pixels[at[1] * shape.width + at[0]];
      if (std::exchange(last, pixel) != pixel) counts.push_back(0);
      ++counts.back();
      area += pixel;
      for (int axis = 0; axis < 2 && pixel != 0; ++axis) {
        box[axis] = std::min(box[axis], at[axis]);
        box[axis + 2] = std::max(box[axis + 2], at[axis] + 1);
      }
    }
    offsets.push_back(static_cast<int64_t>(counts.size()));
    areas.push_back(area);
    for (int k = 0; k < 4; ++k) boxes.push_back(area == 0 ? 0 : box[k] - (k < 2 ? 0 : box[k - 2]));
  }

  std::vector<uint32_t> counts;
  std::vector<int64_t> offsets{0};
  std::vector<int64_t> areas;
  std::vector<int64_t> boxes;
};

// Both calls, with dirty scratch at an odd address.
template <class Call>
void run_both(Call call) {
  size_t temp_bytes = 0;
  check(call(nullptr, temp_bytes));
  const Output<std::byte> temp{temp_bytes, 1};
  check(call(temp.data(), temp_bytes));
  temp.read();
}

template <class PixelIt, class IsSet>
void check_encode(PixelIt pixels, IsSet is_set, MaskShape shape, const Expected& expected, size_t capacity) {
  const Output<uint32_t> counts{capacity};
  const Output<int64_t> offsets{expected.offsets.size()};
  const MaskRuns runs{shape, counts.data(), static_cast<int64_t>(capacity), offsets.data()};
  run_both([&](void* temp, size_t& size) { return device::encode_masks(temp, size, pixels, is_set, runs); });
  std::vector<uint32_t> fitting = expected.counts;
  fitting.resize(std::min(capacity, fitting.size()));
  REQUIRE(offsets.read() == expected.offsets);
  REQUIRE(first_difference(counts.read(fitting.size()), fitting) == no_difference);
}

// Is called with a pixel's index, so that the iterator is no pointer.
struct LookUp {
  __device__ bool operator()(int64_t index) const { return pixels[index] != 0; }

  const uint8_t* pixels;
};

const MaskShape shapes[] = {{0, 5, 5},   {2, 0, 3},    {2, 3, 0},   {9, 1, 1},      {5, 1, 700},  {5, 2100, 1},
                            {3, 32, 16}, {4, 33, 497}, {700, 7, 9}, {2, 1025, 130}, {3, 96, 1024}};

struct Batch {
  Batch(MaskShape masks, uint64_t seed) : shape{masks}, pixels{random_masks(shape, seed)}, expected{pixels, shape} {}

  auto runs() const { return MaskRuns{shape, counts.data(), std::ssize(expected.counts), offsets.data()}; }

  MaskShape shape;
  Pixels pixels;
  Expected expected;
  Input<uint32_t> counts{expected.counts};
  Input<int64_t> offsets{expected.offsets};
};

double expected_iou(const Batch& a, int64_t one, const Batch& b, int64_t other, bool is_crowd) {
  const int64_t size = a.shape.height * a.shape.width;
  int64_t shared = 0;
  for (int64_t at = 0; at < size; ++at) shared += a.pixels[one * size + at] & b.pixels[other * size + at];
  const int64_t whole = a.expected.areas[one] + (is_crowd ? 0 : b.expected.areas[other] - shared);
  return shared == 0 ? 0 : static_cast<double>(shared) / static_cast<double>(whole);
}

}  // namespace

TEST_CASE("masks: any shape, alignment and type gives the counts of a plain loop") {
  for (uint64_t seed = 0; const MaskShape& shape : shapes) {
    INFO(shape.masks, " x ", shape.height, " x ", shape.width);
    const Pixels pixels = random_masks(shape, ++seed);
    const Expected expected{pixels, shape};
    Pixels bytes;
    std::vector<__half> logits;
    for (const uint8_t pixel : pixels) {
      bytes.push_back(static_cast<uint8_t>(pixel << bytes.size() % 8));
      logits.emplace_back(pixel != 0 ? 0.75F : 0.5F);
    }
    const size_t all = expected.counts.size();
    for (const size_t skew : {0, 1, 7}) {
      check_encode(Input{bytes, skew}.data(), device::NonZero{}, shape, expected, skew == 1 ? all / 2 : all + skew);
      check_encode(Input{logits, 2 * skew}.data(), device::Above{0.5F}, shape, expected, all);
    }
    check_encode(thrust::counting_iterator<int64_t>{0}, LookUp{Input{bytes}.data()}, shape, expected, all);
  }
}

TEST_CASE("masks: counts give back the pixels, their areas and their boxes") {
  for (uint64_t seed = 0; const MaskShape& shape : shapes) {
    INFO(shape.masks, " x ", shape.height, " x ", shape.width);
    const Batch batch{shape, ++seed};
    const Output<uint8_t> pixels{batch.pixels.size(), seed % 4};
    const Output<int64_t> areas{batch.expected.areas.size()};
    const Output<int64_t> boxes{batch.expected.boxes.size()};
    run_both([&](void* temp, size_t& size) {
      return device::decode_masks(temp, size, batch.runs(), pixels.data(), areas.data());
    });
    REQUIRE(first_difference(pixels.read(), batch.pixels) == no_difference);
    REQUIRE(areas.read() == batch.expected.areas);
    run_both([&](void* temp, size_t& size) {
      return device::measure_masks(temp, size, batch.runs(), areas.data(), boxes.data());
    });
    REQUIRE(boxes.read() == batch.expected.boxes);
  }
}

TEST_CASE("masks: the IoU of all pairs is that of their pixels") {
  const Batch a{{13, 70, 90}, 1};
  const Batch b{{5, 70, 90}, 2};
  const std::vector<uint8_t> crowds{0, 1, 0, 0, 1};
  const Input is_crowd{crowds};
  std::vector<double> expected(65);
  for (int64_t pair = 0; pair < 65; ++pair)
    expected[pair] = expected_iou(a, pair / 5, b, pair % 5, crowds[pair % 5] != 0);
  const Output<double> iou{expected.size()};
  run_both([&](void* temp, size_t& size) {
    return device::mask_iou(temp, size, a.runs(), b.runs(), is_crowd.data(), iou.data());
  });
  REQUIRE(iou.read() == expected);
}

TEST_CASE("masks: faulty counts and offsets mark their mask, and write nothing out of bounds") {
  // Good, too long, too short, negative, one whose sum wraps in 32 bits, past the capacity, and backwards.
  const Input counts{std::vector<int64_t>{1, 2, 3, 3, 4, 5, 7, -1, 1, (int64_t{1} << 32) + 5}};
  const Input offsets{std::vector<int32_t>{0, 3, 5, 6, 8, 10, 99, 0}};
  const MaskRuns runs{{7, 2, 3}, counts.data(), 10, offsets.data()};
  const Output<uint8_t> pixels{42};
  const Output<int64_t> areas{7};
  run_both(
      [&](void* temp, size_t& size) { return device::decode_masks(temp, size, runs, pixels.data(), areas.data()); });
  Pixels expected{0, 1, 0, 1, 0, 0};
  expected.resize(42);
  CHECK(pixels.read() == expected);
  CHECK(areas.read() == std::vector<int64_t>{2, -1, -1, -1, -1, -1, -1});

  const Output<double> iou{49};
  run_both(
      [&](void* temp, size_t& size) { return device::mask_iou(temp, size, runs, runs, pixels.data(), iou.data()); });
  std::vector<double> only_the_first(49, -1);
  only_the_first[0] = 1;
  CHECK(iou.read() == only_the_first);
}

TEST_CASE("masks: bad sizes and too little scratch are refused") {
  const Output<uint8_t> memory{1000};
  const auto status_of = [&](MaskShape shape, void* temp) {
    size_t size = 1000;
    const MaskRuns runs{shape, static_cast<uint32_t*>(nullptr), 0, static_cast<int64_t*>(nullptr)};
    return device::encode_masks(temp, size, static_cast<const uint8_t*>(memory.data()), device::NonZero{}, runs);
  };
  CHECK(status_of({1, 65535, 65537}, nullptr) == cudaSuccess);
  for (const MaskShape shape : std::vector<MaskShape>{{-1, 1, 1}, {1, -1, -1}, {1, 65536, 65536}, {INT64_MAX, 9, 9}}) {
    CHECK(status_of(shape, nullptr) == cudaErrorInvalidValue);
  }
  CHECK(status_of({1, 999, 999}, memory.data()) == cudaErrorInvalidValue);
  memory.read(0);
}

}  // namespace streak::test
