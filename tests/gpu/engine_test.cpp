#include <doctest/doctest.h>

#include <list>

#include "engine/gpu/resources.hpp"
#include "io/memory.hpp"
#include "pipeline/codec.hpp"
#include "support/codec.hpp"

namespace streak::test {

TEST_CASE("a gpu lane agrees with the reference, also on frames larger than its pinned memory") {
  const engine::Engine engine = engine::make_gpu_engine(1, 0);
  for (uint64_t seed = 0; seed < 800; ++seed) require_engine_matches_reference(engine, seed, 0);
  for (uint64_t seed = 0; seed < 64; ++seed) require_engine_matches_reference(engine, seed, 2);
}

TEST_CASE("the gpu engine writes and reads the reference engine's bytes") {
  for (uint64_t seed = 0; seed < 64; ++seed) require_pipeline_matches_reference(Device::gpu, seed, seed < 32 ? 0 : 8);
}

TEST_CASE("the gpu engine is as good as new after a failure with frames under way") {
  Random random{1};
  const Data plain = random_runs(random, {.size = 40 * grid_bytes, .width = 4, .mean_run = 100});
  const Data encoded = encode(plain);
  Data damaged = encoded;
  damaged[damaged.size() / 2] ^= std::byte{1};
  pipeline::Codec codec{{.device = Device::gpu, .threads = 8}};
  Data out(plain.size());
  const auto decode_from = [&](ByteView file) {
    io::MemorySource source{file};
    io::SpanSink sink{out};
    return failure_of([&] { codec.decode(source, sink); });
  };
  CHECK(decode_from(damaged).starts_with("offset "));
  CHECK(decode_from(encoded).empty());
  CHECK(first_difference(out, plain) == no_difference);
}

TEST_CASE("a device that is not there is named") {
  CHECK(contains(failure_of([] { encode({}, {.device = Device::gpu, .gpu = 999}); }), "there is no device 999"));
}

TEST_CASE("a full card is reported, and can be used once it has room") {
  std::list<engine::gpu::DeviceBuffer> hoard;
  for (size_t size = size_t{1} << 38; size >= 1 * MiB;) {
    if (!failure_of([&] { hoard.emplace_back().reserve(size); }).empty()) size /= 2;
  }
  CHECK(contains(failure_of([] { encode({}, {.device = Device::gpu}); }), "out of memory"));
  hoard.clear();
  require_pipeline_matches_reference(Device::gpu, 3, 2);
}

}  // namespace streak::test
