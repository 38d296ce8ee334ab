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

constexpr int64_t max_total = std::numeric_limits<int64_t>::max();

template <class ValueIt, class CountIt, class OutIt>
int64_t decode(ValueIt values, CountIt counts, int64_t runs, OutIt out, int64_t capacity) {
  return run([&](void* temp, size_t& temp_bytes, int64_t* total) {
    return device::decode(temp, temp_bytes, values, counts, runs, out, capacity, total);
  });
}

// In items, from an aligned address.
struct Skews {
  size_t values;
  size_t counts;
  size_t out;
};

// Here, since nvcc 12.0 garbles designators inside a template.
constexpr Skews skewed_counts{.values = 0, .counts = 1, .out = 0};

template <class T, class Count = uint32_t>
void check_decode(const Lengths& lengths, int64_t capacity, Skews skews = {}) {
  Random random{lengths.size()};
  const auto values = random_values<T>(random, lengths.size());
  const auto items = reference_decode(values, lengths);
  const Input<T> device_values{values, skews.values * alignof(T)};
  const Input<Count> counts{narrowed<Count>(lengths), skews.counts * sizeof(Count)};
  const Output<T> out{static_cast<size_t>(capacity), skews.out * alignof(T)};

  REQUIRE(decode(device_values.data(), counts.data(), std::ssize(lengths), out.data(), capacity) == std::ssize(items));
  const auto expected = first_of(items, capacity);
  REQUIRE(first_difference(out.read(expected.size()), expected) == no_difference);
}

int64_t sum(const Lengths& lengths) { return std::reduce(lengths.begin(), lengths.end()); }

// Returns the total. Requires that nothing is written outside the capacity.
template <class Count>
int64_t total_of(const std::vector<Count>& counts, int64_t capacity) {
  const Input<uint8_t> values{std::vector<uint8_t>(counts.size())};
  const Output<uint8_t> out{static_cast<size_t>(capacity)};
  const int64_t total = decode(values.data(), Input<Count>{counts}.data(), std::ssize(counts), out.data(), capacity);
  out.read();
  return total;
}

template <class T>
using PolicyFor = device::detail::ExpandPolicyFor<uint32_t*, device::detail::ValueWriter<T*>>;

TEST_CASE_TEMPLATE("decode agrees with the reference at any size, capacity and alignment", T, uint8_t, uint16_t,
                   uint32_t, uint64_t, Bytes<3>, Bytes<6>, Bytes<12>, Bytes<13>, Bytes<16>, Bytes<40>) {
  for (uint64_t seed = 0; seed < 40; ++seed) {
    INFO("seed ", seed);
    Random random{seed};
    const int64_t items = seed % 4 == 0 ? below(random, (8 << 20) / sizeof(T)) : random_size(random, 17);
    const int64_t capacity = seed % 3 == 0 ? below(random, items + 1) : items + below(random, 100);
    const auto skew = [&] { return below(random, 2) == 0 ? 0 : random() % 130; };
    check_decode<T>(random_lengths(random, items), capacity, {skew(), skew(), skew()});
  }
}

TEST_CASE_TEMPLATE("decode is right on both sides of every edge", T, uint8_t, uint64_t) {
  using Policy = PolicyFor<T>;
  for (const int64_t step : {-1, 0, 1}) {
    for (const int edge : {Policy::runs_per_thread, 32 * Policy::runs_per_thread, Policy::tile_runs,
                           2 * Policy::tile_runs, 33 * Policy::tile_runs, 129 * Policy::tile_runs}) {
      INFO("runs: ", edge + step);
      check_decode<T>(Lengths(edge + step, 1), edge + step);
    }
    constexpr int window = device::detail::HeadMap<Policy::threads>::positions;
    for (const int edge : {16, 128, Policy::min_share_items, window, 2 * window, Policy::min_light_items,
                           Policy::min_light_items + Policy::min_share_items}) {
      const int64_t at = edge + step;
      INFO("position: ", at);
      check_decode<T>({at}, at);                    // The end of the output.
      check_decode<T>({at, 1, 0, 40}, at + 41);     // A head.
      check_decode<T>({3, 2 * at, 5}, at);          // The capacity.
      Lengths two_tiles(Policy::tile_runs + 1, 0);  // The start of a tile.
      two_tiles.front() = two_tiles.back() = at;
      check_decode<T>(two_tiles, 2 * at);
    }
  }
}

TEST_CASE("decode finds heavy tiles among many light ones") {
  using Policy = PolicyFor<uint64_t>;
  constexpr int64_t tiles = Policy::threads + 44;  // More than one round of the search.
  Lengths lengths(tiles * Policy::tile_runs, 1);
  for (const int64_t tile : Lengths{0, 1, 2, 127, 255, 256, tiles - 1}) {
    lengths[tile * Policy::tile_runs + tile] = Policy::light_limit(tiles) + tile;
  }
  check_decode<uint64_t>(lengths, sum(lengths));
  check_decode<uint64_t>(lengths, sum(lengths) / 2);
}

TEST_CASE("decode takes no runs, and millions of empty ones") {
  check_decode<uint32_t>({}, 0);
  check_decode<uint32_t>({}, 10);
  Lengths lengths(3'000'000, 0);
  check_decode<uint32_t>(lengths, 10);
  lengths[1] = 3;
  lengths[2'900'000] = 100'000;
  check_decode<uint32_t>(lengths, sum(lengths));
}

TEST_CASE_TEMPLATE("decode takes any integer counts", Count, int8_t, uint16_t, int32_t, int64_t, uint64_t) {
  Random random{sizeof(Count)};
  Lengths lengths = random_lengths(random, 2'000'000);
  for (int64_t& length : lengths)
    length = static_cast<int64_t>(std::min<uint64_t>(length, std::numeric_limits<Count>::max()));
  check_decode<uint8_t, Count>(lengths, sum(lengths));
  check_decode<uint8_t, Count>(lengths, sum(lengths), skewed_counts);
}

TEST_CASE("a negative count gives a total of -1, and no write out of bounds") {
  CHECK(total_of<int32_t>({3, -5, 4}, 2) == -1);
  CHECK(total_of<int32_t>({3, -5, 4}, 7) == -1);
  CHECK(total_of<int8_t>({-1, 1}, 7) == -1);
  CHECK(total_of<int64_t>({-max_total - 1, -max_total - 1}, 7) == -1);
  for (const size_t at : {0, 50'000, 99'999}) {
    std::vector<int32_t> counts(100'000, 100);
    counts[at] = -1;
    CHECK(total_of(counts, 1'000'000) == -1);
  }
}

TEST_CASE("the total is exact up to 2^63, and costs no time beyond the capacity") {
  constexpr int32_t most = std::numeric_limits<int32_t>::max();
  CHECK(total_of<int32_t>({most, most, most}, 0) == 6'442'450'941);
  CHECK(total_of<int32_t>({most, most, most}, 1000) == 6'442'450'941);
  CHECK(total_of<int64_t>({max_total - 1, 1}, 1'000'000) == max_total);
  CHECK(total_of<int64_t>({max_total, 1}, 1000) == -1);
  CHECK(total_of<uint64_t>({uint64_t{1} << 63}, 1000) == -1);
  CHECK(total_of(std::vector<int64_t>((1 << 17) - 1, int64_t{1} << 46), 1000) == max_total - (int64_t{1} << 46) + 1);
  CHECK(total_of(std::vector<int64_t>(1 << 17, int64_t{1} << 46), 1000) == -1);
  CHECK(total_of(std::vector<int64_t>(1 << 18, int64_t{1} << 46), 1000) == -1);  // Wraps to exactly 0.
}

TEST_CASE("a run of nearly 2^63 items is cut at the capacity") {
  const Input<uint8_t> values{{1, 2, 3}};
  const Input<int64_t> counts{{2, max_total - 3, 1}};
  const Output<uint8_t> out{1'000'000};
  REQUIRE(decode(values.data(), counts.data(), 3, out.data(), 1'000'000) == max_total);
  CHECK(first_difference(out.read(), reference_decode<uint8_t>({1, 2}, {2, 999'998})) == no_difference);
}

TEST_CASE("capacity 0 asks for the size, and touches neither values nor output") {
  const Input<uint32_t> counts{{7, 0, 5}};
  CHECK(decode(static_cast<const uint8_t*>(nullptr), counts.data(), 3, static_cast<uint8_t*>(nullptr), 0) == 12);
}

TEST_CASE("decode refuses negative sizes and too little scratch, and needs under 0.1 byte a run") {
  const auto call = [](void* temp, size_t& temp_bytes, int64_t runs, int64_t capacity) {
    return device::decode(temp, temp_bytes, static_cast<const uint64_t*>(nullptr),
                          static_cast<const uint32_t*>(nullptr), runs, static_cast<uint64_t*>(nullptr), capacity,
                          static_cast<int64_t*>(nullptr));
  };
  size_t temp_bytes = 0;
  CHECK(call(nullptr, temp_bytes, -1, 0) == cudaErrorInvalidValue);
  CHECK(call(nullptr, temp_bytes, 0, -1) == cudaErrorInvalidValue);
  CHECK(call(nullptr, temp_bytes, max_total, 0) == cudaErrorInvalidValue);
  REQUIRE(call(nullptr, temp_bytes, 1'000'000, max_total) == cudaSuccess);
  CHECK(temp_bytes < 100'000);
  const Output<std::byte> temp{--temp_bytes};
  CHECK(call(temp.data(), temp_bytes, 1'000'000, 0) == cudaErrorInvalidValue);
}

struct Modulo {
  int64_t divisor;
  __host__ __device__ int64_t operator()(int64_t x) const { return x % divisor; }
};

TEST_CASE("decode takes fancy iterators") {
  constexpr int64_t runs = 10'000;
  const thrust::counting_iterator<int64_t> indexes{0};
  const auto counts = thrust::make_transform_iterator(indexes, Modulo{50});
  Lengths numbers(runs);
  std::iota(numbers.begin(), numbers.end(), 0);
  Lengths lengths(runs);
  std::ranges::transform(numbers, lengths.begin(), Modulo{50});
  const int64_t items = sum(lengths);
  const Output<int64_t> out{static_cast<size_t>(items)};

  SUBCASE("counting and transform in") {
    REQUIRE(decode(indexes, counts, runs, out.data(), items) == items);
    CHECK(first_difference(out.read(), reference_decode(numbers, lengths)) == no_difference);
  }
  SUBCASE("zip in and out, with a conversion") {
    const Output<int16_t> second{static_cast<size_t>(items)};
    const auto values = thrust::make_zip_iterator(thrust::make_tuple(indexes, counts));
    const auto pairs = thrust::make_zip_iterator(thrust::make_tuple(out.data(), second.data()));
    REQUIRE(decode(values, counts, runs, pairs, items) == items);
    CHECK(first_difference(out.read(), reference_decode(numbers, lengths)) == no_difference);
    CHECK(first_difference(second.read(), reference_decode(narrowed<int16_t>(lengths), lengths)) == no_difference);
  }
  SUBCASE("discard out") { CHECK(decode(indexes, counts, runs, thrust::discard_iterator<>{}, max_total) == items); }
}

}  // namespace
}  // namespace streak::test
