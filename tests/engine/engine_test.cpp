#include <doctest/doctest.h>

#include <array>

#include "engine/host.hpp"
#include "helpers/codec.hpp"

namespace streak::test {

TEST_CASE("the reference engine does a worked example") {
  const Data items = bytes_of("abababcdabab");
  Buffer buffer;
  const RunStorage storage{buffer, 2, 3};
  REQUIRE(reference_kernels.find(items, storage) == 3);
  CHECK(first_difference(storage.values, bytes_of("abcdab")) == no_difference);
  CHECK(std::ranges::equal(storage.lengths, std::array{3U, 1U, 2U}));

  Data expanded(items.size());
  reference_kernels.expand(storage.first(3), expanded);
  CHECK(expanded == items);
  CHECK_FALSE(reference_kernels.find(items, {buffer, 2, 2}).has_value());
}

TEST_CASE("every instruction set finds the reference's runs, if they fit, and only then") {
  for_each_instruction_set([] {
    const HostKernels kernels = best_simd_kernels();
    for (uint64_t seed = 0; seed < 800; ++seed) {
      const Sample sample = random_sample(seed, 0);
      INFO(sample.description);
      const ByteView items = Layout{.width = sample.width}.items(ByteView{sample.bytes});
      if (items.empty()) continue;
      Buffer expected_memory;
      Buffer memory;
      const RunList expected = runs_of(items, sample.width, expected_memory);
      if (expected.count() > 1) REQUIRE_FALSE(kernels.find(items, {memory, sample.width, expected.count() - 1}));
      const RunStorage found{memory, sample.width, expected.count()};
      REQUIRE(kernels.find(items, found) == expected.count());
      REQUIRE(first_difference(found.values, expected.values) == no_difference);
      REQUIRE(first_difference(std::as_bytes(found.lengths), std::as_bytes(expected.lengths)) == no_difference);
    }
  });
}

TEST_CASE("every instruction set of the cpu engine agrees with the reference, in pieces of any size") {
  for_each_instruction_set([] {
    HostKernels kernels = best_simd_kernels();
    for (uint64_t seed = 0; seed < 816; ++seed) {
      kernels.piece_bytes = max_width + seed * seed % 9999;
      require_engine_matches_reference(*engine::make_host_engine("cpu", kernels)->make_worker(), seed, seed / 800);
    }
  });
}

}  // namespace streak::test
