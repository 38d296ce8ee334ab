#include <thrust/copy.h>

#include <iostream>
#include <limits>
#include <memory>
#include <sstream>
#include <stdexcept>

#include <streak/thrust.cuh>

#include "harness.cuh"
#include "samples.hpp"

// Both are cut out of streak(3) by CMakeLists.txt.
int manual_example();
const char* manual_example_prints();

namespace streak::test {
namespace {

template <class T>
thrust::device_vector<T> on_device(const std::vector<T>& items) {
  return {items.begin(), items.end()};
}

template <class T>
std::vector<T> on_host(const thrust::device_vector<T>& items) {
  std::vector<T> copy(items.size());
  thrust::copy(items.begin(), items.end(), copy.begin());
  return copy;
}

TEST_CASE("replicate, count_runs and run_length_encode agree with the reference") {
  for (const int64_t size : {0, 1, 300'000}) {
    INFO("items: ", size);
    Random random{1};
    const Lengths lengths = random_lengths(random, size);
    const auto values = random_values<int>(random, lengths.size());
    const auto expected = reference_decode(values, lengths);
    const auto expected_runs = reference_encode(expected);

    const auto items = replicate(on_device(values), on_device(lengths));
    REQUIRE(first_difference(on_host(items), expected) == no_difference);
    CHECK(count_runs(items) == std::ssize(expected_runs.values));
    const auto [found_values, found_counts] = run_length_encode(items);
    CHECK(first_difference(on_host(found_values), expected_runs.values) == no_difference);
    CHECK(first_difference(on_host(found_counts), expected_runs.lengths) == no_difference);
  }
}

TEST_CASE("replicate by a number is a view of the values") {
  auto values = on_device<int>({4, 5, 6});
  const auto twice = replicate(values, 2);
  values[0] = 7;
  CHECK(on_host(thrust::device_vector<int>(twice.begin(), twice.end())) == std::vector{7, 7, 5, 5, 6, 6});
  CHECK(replicate(values, 0).empty());

  const auto vast = replicate(values, int64_t{1} << 40);
  CHECK(vast.size() == size_t{3} << 40);
  CHECK(int{vast[size_t{1} << 41]} == 6);
}

TEST_CASE("bad arguments throw") {
  const auto values = on_device<int>({1, 2, 3});
  CHECK_THROWS_AS(replicate(values, on_device<int64_t>({1, 2})), std::invalid_argument);
  CHECK_THROWS_AS(replicate(values, on_device<int64_t>({3, -5, 4})), std::invalid_argument);
  CHECK_THROWS_AS(replicate(values, -1), std::invalid_argument);
  CHECK_THROWS_AS(replicate(values, std::numeric_limits<int64_t>::max() / 2), std::invalid_argument);
  CHECK_THROWS_AS(run_length_encode<uint8_t>(thrust::device_vector<int>(256)), std::overflow_error);
}

TEST_CASE("the manual's example prints what the manual says") {
  std::ostringstream printed;  // NOLINT(misc-const-correctness): written through its buffer
  const auto restore = [](std::streambuf* buffer) { std::cout.rdbuf(buffer); };
  std::unique_ptr<std::streambuf, decltype(restore)> redirection{std::cout.rdbuf(printed.rdbuf())};
  const int status = manual_example();
  redirection.reset();
  CHECK(status == 0);
  CHECK(printed.str() == manual_example_prints());
}

}  // namespace
}  // namespace streak::test
