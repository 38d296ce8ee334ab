#include "helpers/operations.hpp"

#include <doctest/doctest.h>

#include "helpers/codec.hpp"

namespace streak::test {

TEST_CASE("operations on a GPU give the host's results") {
  CudaContext context;
  for (uint64_t seed = 0; seed < 90; ++seed) {
    const LabelPair pair = random_labels(seed, seed < 6 ? 120 : 2 + seed % 20);
    INFO(pair.description);
    const auto to_host = [&](const CudaArray& array) { return array.array(&context); };
    REQUIRE(results_of(CudaArray{pair.a}, CudaArray{pair.b}, to_host) == results_of(pair));
  }
}

TEST_CASE("so do the statistics") {
  for (uint64_t seed = 0; seed < 200; ++seed) {
    const ArraySample sample = random_array(seed, seed % 10 == 0 ? 300'000 : 4000);
    INFO(sample.description);
    const Array& expected = sample.array;
    const CudaArray found{expected};
    REQUIRE(found.counts() == expected.counts());
    REQUIRE(found.bounding_boxes() == expected.bounding_boxes());
    REQUIRE(found.centroids() == expected.centroids());
    if (expected.labels().empty()) continue;
    const uint64_t last = expected.counts().back() - 1;
    REQUIRE(found.locate(found.labels().back(), last) == expected.locate(expected.labels().back(), last));
  }
}

}  // namespace streak::test
