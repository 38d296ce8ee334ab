#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>

#include <numeric>

#include <streak/device.cuh>

#include "harness.cuh"
#include "samples.hpp"

namespace streak::test {
namespace {

template <class CountIt, class Op>
int64_t expand(CountIt counts, int64_t runs, Op op, int64_t capacity) {
  return run([&](void* temp, size_t& temp_bytes, int64_t* total) {
    return device::expand(temp, temp_bytes, counts, runs, op, capacity, total);
  });
}

// Adds, where it could assign, so that a second call for one position shows.
struct AddRank {
  unsigned long long* out;
  __device__ void operator()(int64_t /*run*/, int64_t rank, int64_t position) const {
    atomicAdd(out + position, rank + 1);
  }
};

TEST_CASE("a segmented iota: one call for each position below the capacity") {
  for (uint64_t seed = 0; seed < 30; ++seed) {
    INFO("seed ", seed);
    Random random{seed};
    const int64_t items = seed % 2 == 0 ? below(random, 500'000) : random_size(random, 16);
    const int64_t capacity = seed % 3 == 0 ? below(random, items + 1) : items;
    const Lengths lengths = random_lengths(random, items);
    std::vector<unsigned long long> expected;
    for (const int64_t length : lengths) {
      for (int64_t rank = 0; rank < length; ++rank) expected.push_back(rank + 1);
    }
    const Output<unsigned long long> out{static_cast<size_t>(capacity)};
    check(cudaMemset(out.data(), 0, capacity * sizeof(*out.data())));

    REQUIRE(expand(Input<int64_t>{lengths}.data(), std::ssize(lengths), AddRank{out.data()}, capacity) == items);
    REQUIRE(first_difference(out.read(), first_of(expected, capacity)) == no_difference);
  }
}

struct IsOdd {
  __host__ __device__ bool operator()(uint32_t x) const { return x % 2 == 1; }
};

struct Keep {
  const uint32_t* in;
  uint32_t* out;
  __device__ void operator()(int64_t run, int64_t /*rank*/, int64_t position) const { out[position] = in[run]; }
};

TEST_CASE("stream compaction: counts of 0 and 1 from a predicate") {
  Random random{1};
  const auto items = random_values<uint32_t>(random, 100'000);
  std::vector<uint32_t> expected;
  std::ranges::copy_if(items, std::back_inserter(expected), IsOdd{});
  const Input<uint32_t> in{items};
  const Output<uint32_t> out{items.size()};

  const auto counts = thrust::make_transform_iterator(in.data(), IsOdd{});
  REQUIRE(expand(counts, std::ssize(items), Keep{in.data(), out.data()}, std::ssize(items)) == std::ssize(expected));
  CHECK(first_difference(out.read(expected.size()), expected) == no_difference);
}

struct RowLength {
  const int64_t* offsets;
  __host__ __device__ int64_t operator()(int64_t row) const { return offsets[row + 1] - offsets[row]; }
};

struct WriteRow {
  int64_t* rows;
  __device__ void operator()(int64_t row, int64_t /*rank*/, int64_t position) const { rows[position] = row; }
};

TEST_CASE("CSR offsets to row numbers") {
  constexpr int64_t entries = 1'000'000;
  Random random{2};
  const Lengths lengths = random_lengths(random, entries);
  Lengths offsets{0};
  std::inclusive_scan(lengths.begin(), lengths.end(), std::back_inserter(offsets));
  Lengths rows(lengths.size());
  std::iota(rows.begin(), rows.end(), 0);
  const Input<int64_t> device_offsets{offsets};
  const Output<int64_t> out{entries};

  const auto counts =
      thrust::make_transform_iterator(thrust::counting_iterator<int64_t>{0}, RowLength{device_offsets.data()});
  REQUIRE(expand(counts, std::ssize(rows), WriteRow{out.data()}, entries) == entries);
  CHECK(first_difference(out.read(), reference_decode(rows, lengths)) == no_difference);
}

}  // namespace
}  // namespace streak::test
