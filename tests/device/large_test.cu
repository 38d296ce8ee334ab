// Sizes past 2^31 and 2^32. The data is made and checked on the device.
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>

#include <streak/device.cuh>

#include "harness.cuh"
#include "samples.hpp"

namespace streak::test {
namespace {

constexpr int64_t two_31 = int64_t{1} << 31;
constexpr int64_t two_32 = int64_t{1} << 32;

template <class Function>
auto generated(Function function) {
  return thrust::make_transform_iterator(thrust::counting_iterator<int64_t>{0}, function);
}

template <class Expected>
__global__ void flag_wrong(const uint8_t* items, int64_t size, Expected expected, uint32_t* wrong) {
  const int64_t stride = int64_t{gridDim.x} * blockDim.x;
  for (int64_t at = int64_t{blockIdx.x} * blockDim.x + threadIdx.x; at < size; at += stride) {
    if (items[at] != expected(at)) atomicOr(wrong, 1);
  }
}

// Whether items[i] == expected(i) for each i below `size`, and the byte after them is still poison.
template <class Expected>
bool holds(const uint8_t* items, int64_t size, Expected expected) {
  const Output<uint32_t> wrong{1};
  check(cudaMemset(wrong.data(), 0, sizeof(uint32_t)));
  flag_wrong<<<1024, 256>>>(items, size, expected, wrong.data());
  check(cudaGetLastError());
  std::byte after{};
  check(cudaMemcpy(&after, items + size, 1, cudaMemcpyDeviceToHost));
  return wrong.read().front() == 0 && after == poison;
}

// Three runs: 0, 1 and 2.
struct Steps {
  int64_t second;
  int64_t third;
  __host__ __device__ uint8_t operator()(int64_t at) const { return (at >= second ? 1 : 0) + (at >= third ? 1 : 0); }
};

struct Sawtooth {
  __host__ __device__ uint8_t operator()(int64_t at) const { return at % 251; }
};

struct One {
  __host__ __device__ uint8_t operator()(int64_t /*at*/) const { return 1; }
};

TEST_CASE("runs that start just past 2^31, or are longer than 2^32, go there and back" * doctest::test_suite("large")) {
  for (const Lengths& lengths : {Lengths{two_31 + 1, 2, 3}, Lengths{5, two_32 + 7, 9}}) {
    const int64_t size = lengths[0] + lengths[1] + lengths[2];
    INFO("items: ", size);
    const Memory memory = allocate_poisoned(size + 1);
    auto* const items = reinterpret_cast<uint8_t*>(memory.get());
    const Input<uint8_t> values{{0, 1, 2}};
    const Input<int64_t> counts{lengths};
    REQUIRE(run([&](void* temp, size_t& temp_bytes, int64_t* total) {
              return device::decode(temp, temp_bytes, values.data(), counts.data(), 3, items, size, total);
            }) == size);
    REQUIRE(holds(items, size, Steps{lengths[0], lengths[0] + lengths[1]}));

    const Output<uint8_t> found{3};
    const auto encode = [&](auto* found_counts) {
      return run([&](void* temp, size_t& temp_bytes, int64_t* runs) {
        return device::encode(temp, temp_bytes, static_cast<const uint8_t*>(items), size, found.data(), found_counts, 3,
                              runs);
      });
    };
    const Output<int64_t> wide{3};
    REQUIRE(encode(wide.data()) == 3);
    CHECK(found.read() == std::vector<uint8_t>{0, 1, 2});
    CHECK(wide.read() == lengths);
    CHECK(encode(Output<uint32_t>{3}.data()) == (lengths[1] < two_32 ? 3 : -1));
  }
}

TEST_CASE("more than 2^31 runs" * doctest::test_suite("large")) {
  constexpr int64_t size = two_31 + 12'345;
  const Memory memory = allocate_poisoned(size + 1);
  auto* const out = reinterpret_cast<uint8_t*>(memory.get());

  SUBCASE("decode") {
    REQUIRE(run([&](void* temp, size_t& temp_bytes, int64_t* total) {
              return device::decode(temp, temp_bytes, generated(Sawtooth{}), generated(One{}), size, out, size, total);
            }) == size);
  }
  SUBCASE("encode") {
    const Memory count_memory = allocate_poisoned(size + 1);
    auto* const counts = reinterpret_cast<uint8_t*>(count_memory.get());
    REQUIRE(run([&](void* temp, size_t& temp_bytes, int64_t* runs) {
              return device::encode(temp, temp_bytes, generated(Sawtooth{}), size, out, counts, size, runs);
            }) == size);
    CHECK(holds(counts, size, One{}));
  }
  CHECK(holds(out, size, Sawtooth{}));
}

// Keeps the arguments of the call for one position.
struct Watch {
  int64_t position;
  int64_t* run_and_rank;
  __device__ void operator()(int64_t run, int64_t rank, int64_t at) const {
    if (at != position) return;
    run_and_rank[0] = run;
    run_and_rank[1] = rank;
  }
};

TEST_CASE("expand passes ranks and positions past 2^32" * doctest::test_suite("large")) {
  const Input<int64_t> counts{{3, 0, two_32 + 10}};
  const Output<int64_t> seen{2};
  REQUIRE(run([&](void* temp, size_t& temp_bytes, int64_t* total) {
            return device::expand(temp, temp_bytes, counts.data(), 3, Watch{two_32 + 8, seen.data()}, 2 * two_32,
                                  total);
          }) == two_32 + 13);
  CHECK(seen.read() == Lengths{2, two_32 + 5});
}

}  // namespace
}  // namespace streak::test
