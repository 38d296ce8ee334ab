#include <doctest/doctest.h>

#include <array>

#include "engine/cpu/simd.hpp"
#include "engine/reference.hpp"
#include "support/codec.hpp"

namespace streak::test {

TEST_CASE("the reference engine does a worked example") {
  const Data items = bytes_of("abababcdabab");
  Buffer buffer;
  const RunRoom room{buffer, 2, 3};
  REQUIRE(engine::reference_kernels.find(items, room) == 3);
  CHECK(first_difference(room.values, bytes_of("abcdab")) == no_difference);
  CHECK(std::ranges::equal(room.lengths, std::array{3U, 1U, 2U}));

  Data expanded(items.size());
  engine::reference_kernels.expand(room.first(3), expanded);
  CHECK(expanded == items);
  CHECK_FALSE(engine::reference_kernels.find(items, {buffer, 2, 2}).has_value());
}

TEST_CASE("every instruction set of the cpu engine agrees with the reference") {
  for (const engine::HostKernels& kernels : engine::usable_simd_kernels()) {
    INFO(std::string{kernels.name});
    const engine::Engine engine = engine::make_host_engine("cpu", kernels, 1);
    for (uint64_t seed = 0; seed < 1600; ++seed) require_engine_matches_reference(engine, seed, 0);
    for (uint64_t seed = 0; seed < 16; ++seed) require_engine_matches_reference(engine, seed, 1);
  }
}

}  // namespace streak::test
