#include <doctest/doctest.h>

#include <atomic>
#include <future>
#include <thread>

#include "helpers/array.hpp"
#include "helpers/cache_size.hpp"
#include "helpers/codec.hpp"
#include "helpers/watched_source.hpp"
#include "spec/npy.hpp"
#include "spec/scalar.hpp"

namespace streak::test {
namespace {

void require_reads(const Array& array, const PlainArray& plain, const std::vector<Slice>& box, Order order) {
  const Data expected = plain.box(box, order);
  const Data guard(100, std::byte{0xA5});
  Data out = joined({guard, Data(expected.size(), std::byte{0x5A}), guard});
  array.read(box, std::span{out}.subspan(guard.size(), expected.size()), order);
  REQUIRE(first_difference(out, joined({guard, expected, guard})) == no_difference);
}

}  // namespace

TEST_CASE("a box has the items that its indices name, in either order") {
  for (uint64_t seed = 0; seed < 300; ++seed) {
    const ArraySample sample = random_array(seed, 6000);
    INFO(sample.description);
    REQUIRE(sample.array.dtype() == sample.plain.dtype);
    REQUIRE(sample.array.shape() == sample.plain.shape);
    REQUIRE(sample.array.order() == sample.plain.order);
    Random random{seed};
    for (const Order order : {Order::c, Order::fortran, sample.plain.order})
      require_reads(sample.array, sample.plain, random_box(random, sample.plain.shape), order);
  }
}

TEST_CASE("so does one that is larger than a tile, or has long rows") {
  Random random{1};
  const PlainArray plain{
      Dtype{"u8"}, {6, 12, 700}, Order::c, random_volume(random, {.width = 8, .stride = 700, .rows = 12, .slices = 6})};
  const Array array{plain.items, plain.dtype, plain.shape, plain.order, {.frame_size = 100'000}};
  require_reads(array, plain, {}, Order::fortran);
  require_reads(array, plain, {{5, 6, -1}, {1, 5, 2}}, Order::c);
  const std::vector<int64_t> corner{-1, 3, 20};
  const Data expected = plain.crops(corner, {4, 12, 690}, Data(8));
  Data out(expected.size(), std::byte{1});
  array.crops(corner, {4, 12, 690}, out);
  CHECK(first_difference(out, expected) == no_difference);
}

TEST_CASE("items of each size change their order, in blocks that are whole or not") {
  Random random{1};
  for (const char* name : {"u1", "u2", "u4", "u8"}) {
    const PlainArray plain{
        Dtype{name}, {149, 2, 131}, Order::c, random.bytes(size_t{149} * 2 * 131 * Dtype{name}.size())};
    require_reads({plain.items, plain.dtype, plain.shape}, plain, {}, Order::fortran);
  }
}

TEST_CASE("items are picked at any step along the fastest axis") {
  Random random{1};
  for (const char* name : {"u1", "u2", "u4", "u8", "c16"}) {
    const Dtype dtype{name};
    const PlainArray plain{
        dtype, {2, 20'000}, Order::c, random_runs(random, {.size = 40'000 * dtype.size(), .width = dtype.size()})};
    const Array array{plain.items, dtype, plain.shape, plain.order, {.frame_size = 50'000}};
    for (const int64_t step : {2, 3, 4, 32, 33, -1, -2, -5}) {
      const auto count = static_cast<uint64_t>(19'990 / std::abs(step));
      require_reads(array, plain, {{0, 2}, {step > 0 ? 1U : 19'999U, count, step}}, Order::c);
    }
  }
}

TEST_CASE("items of slices that lie many frames apart change their order too") {
  const Indices shape{40, 4096, 4096};
  const Data start = make_npy_header(Dtype{"u1"}, shape);
  const auto frame = [&](size_t number) {
    return number == 0 ? Frame{Bytes{start}} : Fill{std::array{static_cast<std::byte>(number)}, uint64_t{4096} * 4096};
  };
  Data out(size_t{40} * 100 * 100);
  Array{Reader{write_frames(41, frame)}}.read({{0, 40}, {0, 100, 40}, {7, 100}}, out, Order::fortran);
  size_t wrong = 0;
  for (size_t at = 0; at < out.size(); ++at) wrong += out[at] != static_cast<std::byte>(1 + at % 40) ? 1U : 0U;
  CHECK(wrong == 0);
}

TEST_CASE("a box across many frames is the same on any number of threads, of which only the caller's polls") {
  static const auto caller = std::this_thread::get_id();
  static std::atomic<int> foreign_polls = 0;
  const auto poll = [] { foreign_polls += std::this_thread::get_id() != caller ? 1 : 0; };
  Data items(size_t{50} * 600 * 700);
  for (size_t at = 0; at < items.size(); ++at) items[at] = static_cast<std::byte>(at / 301);
  const Data encoded = encode(items, {.level = 0, .frame_size = 1'000'000});
  for (const Order order : {Order::c, Order::fortran}) {
    const PlainArray plain{Dtype{"u1"}, order == Order::c ? Indices{50, 600, 700} : Indices{700, 600, 50}, order,
                           items};
    for (std::vector<Slice> box : {std::vector<Slice>{{0, 50}, {0, 600}, {5}}, {{49, 17, -3}, {1, 99}, {9, 230, 3}}}) {
      if (order == Order::fortran) std::ranges::reverse(box);
      require_reads(Array{Reader{encoded, {.threads = 3, .poll = poll}}, plain.dtype, plain.shape, order}, plain, box,
                    order);
    }
  }
  CHECK(foreign_polls == 0);
}

TEST_CASE("threads share the next axis if the slowest one's slices are long") {
  const auto frame = [](size_t number) { return Frame{Fill{std::array{static_cast<std::byte>(number)}, 16 * MiB}}; };
  const Array array{Reader{write_frames(40, frame), {.threads = 3}}, Dtype{"u1"}, {2, 20, 16 * MiB}};
  Data out(40);
  array.read({{0, 2}, {19, 20, -1}, {7}}, out);
  for (size_t at = 0; at < out.size(); ++at) CHECK(out[at] == static_cast<std::byte>(at / 20 * 20 + 19 - at % 20));
}

TEST_CASE("the first search for an item can be cancelled") {
  static bool cancels = false;
  const auto poll = [] {
    if (cancels) throw Error{Error::Code::other, "cancelled"};
  };
  const Array array{Reader{encode(Data(1000)), {.poll = poll}}, Dtype{"u1"}, {1000}};
  cancels = true;
  CHECK(failure_of([&] { array.locate(0, 999); }) == "cancelled");
}

TEST_CASE("crops have the fill where they leave the array") {
  for (uint64_t seed = 0; seed < 200; ++seed) {
    const ArraySample sample = random_array(seed, 6000);
    if (sample.plain.shape.empty()) continue;
    INFO(sample.description);
    Random random{seed};
    const Crops crops = random_crops(random, sample.plain.shape, seed % 4);
    const ItemBuffer fill = to_item_or_throw(sample.plain.dtype, 1);
    const Data expected =
        sample.plain.crops(crops.corners, crops.shape, ByteView{fill}.first(sample.plain.dtype.size()));
    Data out(expected.size(), std::byte{0x5A});
    sample.array.crops(crops.corners, crops.shape, out, 1);
    REQUIRE(first_difference(out, expected) == no_difference);
  }
}

TEST_CASE("crops read each frame once, with no cache, and from slices that are smaller or larger than a frame") {
  const CacheSize size{0};
  Random random{1};
  const Data items = random.bytes(10 * MiB);
  for (const Order order : {Order::c, Order::fortran}) {
    for (const Indices& shape : {Indices{160, 256, 256}, Indices{2, 2560, 2048}, Indices{2048, 2560, 2}}) {
      const PlainArray plain{Dtype{"u1"}, shape, order, items};
      const Data encoded = encode(items, {.level = 0, .frame_size = 1'000'000});
      WatchedSource source{encoded};
      std::vector<int64_t> corners(90);
      for (size_t at = 0; at < corners.size(); ++at)
        corners[at] = static_cast<int64_t>(random.between(0, shape[at % 3])) - 3;
      const Data expected = plain.crops(corners, {70, 5, 70}, Data(1));
      Data out(expected.size(), std::byte{1});
      Array{Reader{source}, plain.dtype, shape, order}.crops(corners, {70, 5, 70}, out);
      CHECK(first_difference(out, expected) == no_difference);
      CHECK(source.fetched < encoded.size() + 100'000);
    }
  }
}

TEST_CASE("a box outside the shape, or an output of another size, is refused") {
  const Array array{Data(24), Dtype{"u2"}, {3, 4}};
  Data out(8);
  const auto failure = [&](const std::vector<Slice>& box) { return failure_of([&] { array.read(box, out); }); };
  CHECK(failure({{2}}).empty());
  CHECK(contains(failure({{3}}), "outside the shape 3x4"));
  CHECK(contains(failure({{0}, {1, 4}}), "outside"));
  CHECK(contains(failure({{0}, {2, 4, -1}}), "outside"));
  CHECK(contains(failure({{0, 2, INT64_MIN}, {0, 2}}), "outside"));
  CHECK(contains(failure({{0}, {0, 4, 0}}), "step of 0"));
  CHECK(contains(failure({{}, {}, {}}), "3 axes"));
  CHECK(code_of([&] { array.read({}, out); }) == Error::Code::buffer_too_small);
  CHECK(code_of([&] { array.read({{}, {}}, out); }) == Error::Code::invalid_argument);
  const std::vector<int64_t> corner{0, 0};
  CHECK(contains(failure_of([&] { array.crops(corner, {4}, out); }), "do not suit"));
  CHECK(contains(failure_of([&] { array.crops(corner, {2, 2}, out, -1); }), "cannot hold -1"));
}

TEST_CASE("threads share an array") {
  Random random{1};
  const PlainArray plain{
      Dtype{"u2"}, {10, 40, 50}, Order::c, random_volume(random, {.width = 2, .stride = 50, .rows = 40, .slices = 10})};
  const Array array{plain.items, plain.dtype, plain.shape, plain.order, {.frame_size = 4096}};
  const auto work = [&](uint64_t seed) {
    Random own{seed};
    bool is_right = array.locate(array.labels().back(), 0).size() == 3;
    for (int round = 0; round < 20; ++round) {
      const auto box = random_box(own, plain.shape);
      const Data expected = plain.box(box, Order::c);
      Data out(expected.size());
      array.read(box, out);
      is_right = is_right && out == expected;
    }
    return is_right;
  };
  std::vector<std::future<bool>> threads(4);
  for (uint64_t seed = 0; auto& thread : threads) thread = std::async(std::launch::async, work, seed++);
  for (auto& thread : threads) CHECK(thread.get());
}

}  // namespace streak::test
