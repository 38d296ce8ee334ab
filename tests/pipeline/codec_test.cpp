#include "pipeline/codec.hpp"

#include <doctest/doctest.h>

#include "io/memory.hpp"
#include "support/codec.hpp"

namespace streak::test {

TEST_CASE("the encoded bytes do not depend on the engine, the threads or the size of reads") {
  for (uint64_t seed = 0; seed < 640; ++seed) require_pipeline_matches_reference(Device::cpu, seed, 0);
  for (uint64_t seed = 0; seed < 32; ++seed) require_pipeline_matches_reference(Device::cpu, seed, 3);
}

TEST_CASE("the reference engine reads what it writes") {
  for (uint64_t seed = 0; seed < 64; ++seed) require_pipeline_matches_reference(Device::reference, seed, 0);
}

TEST_CASE("a codec is as good as new after a failure") {
  Random random{2};
  const Data plain = random_runs(random, {.size = 3 * grid_bytes, .mean_run = 300});
  const Data encoded = encode(plain);
  pipeline::Codec codec{{.threads = 3}};
  Data out(plain.size());
  const auto decode_into = [&](std::span<std::byte> buffer) {
    io::MemorySource source{encoded};
    io::SpanSink sink{buffer};
    return failure_of([&] { codec.decode(source, sink); });
  };
  CHECK(contains(decode_into(std::span{out}.first(out.size() - 1)), "does not fit"));
  CHECK(decode_into(out).empty());
  CHECK(first_difference(out, plain) == no_difference);
}

TEST_CASE("options out of range are refused") {
  CHECK(contains(failure_of([] { encode({}, {.level = 99}); }), "level 99"));
  CHECK(contains(failure_of([] { encode({}, {.width = 17}); }), "width 17"));
  CHECK(contains(failure_of([] { encode({}, {.stride = max_stride + 1}); }), "stride"));
}

TEST_CASE("auto starts CUDA only for a large file on few threads") {
  using enum pipeline::Direction;
  constexpr uint64_t GiB = 1024 * MiB;
  CHECK(pipeline::gpu_pays(decode, 16 * GiB, 1));
  CHECK_FALSE(pipeline::gpu_pays(decode, 1 * GiB, 1));
  CHECK_FALSE(pipeline::gpu_pays(decode, 1024 * GiB, 16));
  CHECK(pipeline::gpu_pays(encode, 16 * GiB, 1));
  CHECK_FALSE(pipeline::gpu_pays(encode, 1 * GiB, 1));
  CHECK_FALSE(pipeline::gpu_pays(encode, 1024 * GiB, 16));
}

}  // namespace streak::test
