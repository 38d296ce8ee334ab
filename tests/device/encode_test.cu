#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/discard_iterator.h>
#include <thrust/iterator/transform_iterator.h>
#include <thrust/iterator/zip_iterator.h>

#include <limits>
#include <numeric>

#include <streak/device.cuh>

#include "harness.cuh"
#include "samples.hpp"

namespace streak::test {
namespace {

template <class InIt, class ValueIt, class CountIt>
int64_t encode(InIt in, int64_t items, ValueIt values, CountIt counts, int64_t capacity) {
  return run([&](void* temp, size_t& temp_bytes, int64_t* runs) {
    return device::encode(temp, temp_bytes, in, items, values, counts, capacity, runs);
  });
}

// Buffers for runs, and their comparison with the expected ones.
template <class T, class Count = uint32_t>
struct RunBuffers {
  explicit RunBuffers(int64_t capacity, size_t skew = 0)
      : capacity{capacity},
        values{static_cast<size_t>(capacity), skew * alignof(T)},
        counts{static_cast<size_t>(capacity), skew * sizeof(Count)} {}

  void require(int64_t runs, const Encoded<T>& expected) const {
    REQUIRE(runs == std::ssize(expected.values));
    const size_t written = std::min(runs, capacity);
    REQUIRE(first_difference(values.read(written), first_of(expected.values, capacity)) == no_difference);
    REQUIRE(first_difference(counts.read(written), first_of(narrowed<Count>(expected.lengths), capacity)) ==
            no_difference);
  }

  int64_t capacity;
  Output<T> values;
  Output<Count> counts;
};

template <class T>
std::vector<T> items_with(const Lengths& lengths) {
  Random random{lengths.size()};
  return reference_decode(random_values<T>(random, lengths.size()), lengths);
}

template <class T, class Count = uint32_t>
void check_encode(const std::vector<T>& items, int64_t capacity, size_t skew = 0) {
  const Input<T> in{items, skew * alignof(T)};
  const RunBuffers<T, Count> buffers{capacity, skew};
  buffers.require(encode(in.data(), std::ssize(items), buffers.values.data(), buffers.counts.data(), capacity),
                  reference_encode(items));
}

TEST_CASE_TEMPLATE("encode agrees with the reference at any size, capacity and alignment", T, uint8_t, uint16_t,
                   uint32_t, uint64_t, Bytes<3>, Bytes<6>, Bytes<13>, Bytes<16>, Bytes<41>, Bytes<200>) {
  for (uint64_t seed = 0; seed < 40; ++seed) {
    INFO("seed ", seed);
    Random random{seed};
    const int64_t items = seed % 4 == 0 ? below(random, (2 << 20) / sizeof(T)) : random_size(random, 15);
    const Lengths lengths = random_lengths(random, items);
    const int64_t capacity = seed % 3 == 0 ? below(random, std::ssize(lengths) + 1) / 2 : std::ssize(lengths);
    check_encode(items_with<T>(lengths), capacity, below(random, 2) == 0 ? 0 : random() % 20);
  }
}

// The numbers of items, or of heads, at which the kernel changes its ways in a job of this size. The last is a tile.
template <class T>
Lengths edges_for(int64_t items) {
  using namespace device::detail;
  using Policy = EncodePolicy<sizeof(T)>;
  const auto [group, slice] = choose_shape<Policy>(items);
  return {group, KeptHeads<Policy, T>::capacity, HeadBatch<Policy>::capacity, 32 * group,
          slice, Policy::workers * slice};
}

TEST_CASE_TEMPLATE("encode is right on both sides of every edge, in tiles of every shape", T, uint8_t, uint16_t,
                   uint32_t, Bytes<3>) {
  using Policy = device::detail::EncodePolicy<sizeof(T)>;
  constexpr int64_t step_items = int64_t{Policy::enough_tiles} * Policy::workers * 32 * Policy::group_step;
  constexpr int steps = Policy::rounds * Policy::group_items / Policy::group_step;
  for (int64_t size = step_items; size <= steps * step_items; size += step_items) {
    INFO("items: ", size);
    const Lengths edges = edges_for<T>(size);
    const int64_t tile = edges.back();
    // In tiles of their own: a lone head at each edge, and a stretch of heads that ends there.
    Lengths lengths;
    for (const int64_t edge : edges) {
      for (const int64_t at : {edge - 1, edge, edge + 1}) {
        lengths.insert(lengths.end(), {at, 2 * tile - at});
        lengths.insert(lengths.end(), at, 1);
        lengths.push_back(2 * tile - at);
      }
    }
    lengths.push_back(size - std::reduce(lengths.begin(), lengths.end()));
    check_encode(items_with<T>(lengths), std::ssize(lengths));
  }
}

TEST_CASE_TEMPLATE("encode is right when the input or the capacity ends at an edge", T, uint8_t, uint32_t, Bytes<3>) {
  Lengths edges = edges_for<T>(0);
  const int64_t tile = edges.back();
  edges.insert(edges.end(), {1, 2 * tile, 33 * tile});
  for (const int64_t edge : edges) {
    for (const int64_t at : {edge - 1, edge, edge + 1}) {
      INFO("position: ", at);
      check_encode(items_with<T>({at}), 1);
      check_encode(items_with<T>(Lengths(at, 1)), at);
      check_encode(items_with<T>(Lengths(at + 9, 1)), at);
    }
  }
}

TEST_CASE_TEMPLATE("encode agrees with the reference in its largest tiles", T, uint8_t, uint16_t, uint64_t, Bytes<13>) {
  Random random{1};
  const Lengths lengths = random_lengths(random, (20 << 20) / sizeof(T));
  check_encode(items_with<T>(lengths), std::ssize(lengths));
}

// Long runs, and now and then a burst of short ones: most tiles are sparse, but not all.
Lengths bursty_lengths(Random& random, int64_t items) {
  Lengths lengths;
  while (items > 0) {
    const int64_t burst = below(random, 20) == 0 ? below(random, 1500) : 0;
    for (int64_t left = burst; left >= 0 && items > 0; --left) {
      lengths.push_back(std::min(1 + below(random, left == 0 ? 8000 : 4), items));
      items -= lengths.back();
    }
  }
  return lengths;
}

// So few and small blocks that a few megabytes give each of them many tiles.
template <class T>
struct NarrowPolicy : device::detail::EncodePolicy<sizeof(T)> {
  static constexpr int workers = 2;
  static constexpr int threads = (1 + workers) * 32;
  static constexpr int blocks_per_multiprocessor = 1;
};

TEST_CASE_TEMPLATE("a block goes back and forth between sparse and dense tiles", T, uint8_t, uint32_t) {
  using Runs = device::detail::RunOutput<T*, uint32_t*, int64_t*>;
  using device::detail::SameBits;
  for (uint64_t seed = 0; seed < 2; ++seed) {
    INFO("seed ", seed);
    Random random{seed};
    const auto items = items_with<T>(bursty_lengths(random, (16 << 20) / sizeof(T) + seed));
    const auto expected = reference_encode(items);
    const Input<T> in{items, seed * sizeof(T)};
    const RunBuffers<T> buffers{std::ssize(expected.values) / static_cast<int64_t>(1 + seed)};
    const int64_t runs = run([&](void* temp, size_t& temp_bytes, auto* total) {
      const Runs output{buffers.values.data(), buffers.counts.data(), buffers.capacity, total, std::ssize(items)};
      return device::detail::launch_encode<const T*, SameBits, Runs, NarrowPolicy<T>>(
          temp, temp_bytes, in.data(), std::ssize(items), {}, output, {});
    });
    buffers.require(runs, expected);
  }
}

TEST_CASE("encode agrees with the reference on a large input that is mostly sparse" * doctest::test_suite("large")) {
  Random random{1};
  const Lengths lengths = bursty_lengths(random, 40'000'000);
  check_encode(items_with<uint64_t>(lengths), std::ssize(lengths));
}

TEST_CASE("encode compares floats by their bits") {
  constexpr float nan = std::numeric_limits<float>::quiet_NaN();
  const auto runs_in = [](const std::vector<float>& items) {
    check_encode(items, std::ssize(items));
    return encode(Input<float>{items}.data(), std::ssize(items), static_cast<float*>(nullptr),
                  static_cast<uint32_t*>(nullptr), 0);
  };
  CHECK(runs_in({nan}) == 1);
  CHECK(runs_in({nan, nan, -nan}) == 2);
  CHECK(runs_in({0.0F, -0.0F, -0.0F}) == 2);
}

TEST_CASE_TEMPLATE("a length that does not fit the count type gives -1, wherever it is", Count, int8_t, uint16_t) {
  constexpr int64_t most = std::numeric_limits<Count>::max();
  for (const size_t size : {1, 3, 200'000}) {
    for (const size_t at : {size_t{0}, size / 2, size - 1}) {
      INFO("run ", at, " of ", size);
      Lengths lengths(size, 2);
      lengths[at] = most;
      check_encode<uint8_t, Count>(items_with<uint8_t>(lengths), std::ssize(lengths));

      lengths[at] = most + 1;
      const auto items = items_with<uint8_t>(lengths);
      for (const int64_t capacity : {int64_t{0}, std::ssize(lengths)}) {
        const RunBuffers<uint8_t, Count> buffers{capacity};
        CHECK(encode(Input<uint8_t>{items}.data(), std::ssize(items), buffers.values.data(), buffers.counts.data(),
                     capacity) == -1);
        buffers.values.read();
        buffers.counts.read();
      }
    }
  }
}

TEST_CASE("encode refuses negative sizes and too little scratch, and more items never need less") {
  const auto call = [](void* temp, size_t& temp_bytes, int64_t items, int64_t capacity) {
    return device::encode(temp, temp_bytes, static_cast<const uint8_t*>(nullptr), items, static_cast<uint8_t*>(nullptr),
                          static_cast<uint32_t*>(nullptr), capacity, static_cast<int64_t*>(nullptr));
  };
  size_t temp_bytes = 0;
  CHECK(call(nullptr, temp_bytes, -1, 0) == cudaErrorInvalidValue);
  CHECK(call(nullptr, temp_bytes, 0, -1) == cudaErrorInvalidValue);
  CHECK(call(nullptr, temp_bytes, std::numeric_limits<int64_t>::max(), 0) == cudaErrorInvalidValue);
  for (int64_t items = 0; items < 50'000'000; items += 500'000) {
    const size_t for_fewer = temp_bytes;
    check(call(nullptr, temp_bytes, items, 0));
    REQUIRE(temp_bytes >= for_fewer);
  }
  const Output<std::byte> temp{--temp_bytes};
  CHECK(call(temp.data(), temp_bytes, 50'000'000, 0) == cudaErrorInvalidValue);
}

// Neither symmetric nor transitive. It counts the calls with an item that is not in the input, which holds no zero.
struct Follows {
  uint32_t* strays;
  __device__ bool operator()(uint32_t a, uint32_t b) const {
    if (a == 0 || b == 0 || a >= b) atomicAdd(strays, 1);
    return a + 1 == b;
  }
};

TEST_CASE("chunk_by groups neighbours, and sees only items of the input, in order") {
  for (uint64_t seed = 0; seed < 20; ++seed) {
    INFO("seed ", seed);
    Random random{seed};
    std::vector<uint32_t> items;
    uint32_t next = 1;
    for (const int64_t length : random_lengths(random, random_size(random, 18))) {
      for (int64_t k = 0; k < length; ++k) items.push_back(next++);
      ++next;
    }
    const Input<uint32_t> in{items};
    const RunBuffers<uint32_t> buffers{std::ssize(items)};
    const Output<uint32_t> strays{1};
    check(cudaMemset(strays.data(), 0, sizeof(uint32_t)));

    const int64_t runs = run([&](void* temp, size_t& temp_bytes, int64_t* total) {
      return device::chunk_by(temp, temp_bytes, in.data(), std::ssize(items), Follows{strays.data()},
                              buffers.values.data(), buffers.counts.data(), buffers.capacity, total);
    });
    buffers.require(runs, reference_chunk_by(items, [](uint32_t a, uint32_t b) { return a + 1 == b; }));
    REQUIRE(strays.read().front() == 0);
  }
}

template <class T>
struct Quotient {
  int64_t divisor;
  __host__ __device__ T operator()(int64_t x) const { return static_cast<T>(x / divisor); }
};

TEST_CASE("encode takes fancy iterators") {
  constexpr int64_t items = 60'000;
  const thrust::counting_iterator<int64_t> indexes{0};
  const auto sixths = thrust::make_transform_iterator(indexes, Quotient<int64_t>{6});
  const auto quarters = thrust::make_transform_iterator(indexes, Quotient<uint8_t>{4});
  const thrust::discard_iterator<> nowhere;
  Lengths positions(items);
  std::iota(positions.begin(), positions.end(), 0);
  const RunBuffers<int64_t> buffers{items};

  SUBCASE("zip in and out") {
    auto expected =
        reference_chunk_by(positions, [](int64_t a, int64_t b) { return a / 6 == b / 6 && a / 4 == b / 4; });
    for (int64_t& value : expected.values) value /= 6;
    const auto pairs = thrust::make_zip_iterator(thrust::make_tuple(sixths, quarters));
    const auto values = thrust::make_zip_iterator(thrust::make_tuple(buffers.values.data(), nowhere));
    buffers.require(encode(pairs, items, values, buffers.counts.data(), items), expected);
  }
  SUBCASE("counting in") {
    buffers.require(encode(indexes, items, buffers.values.data(), buffers.counts.data(), items),
                    {positions, Lengths(items, 1)});
  }
  SUBCASE("transform in, discard out") { CHECK(encode(quarters, items, nowhere, nowhere, items) == items / 4); }
}

}  // namespace
}  // namespace streak::test
