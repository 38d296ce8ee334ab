#include "pipeline/codec.hpp"

#include <doctest/doctest.h>

#include "io/memory.hpp"
#include "support/codec.hpp"
#include "support/files.hpp"

namespace streak::test {

TEST_CASE("the encoded bytes do not depend on the engine, the threads or the size of reads") {
  for (uint64_t seed = 0; seed < 640; ++seed) require_pipeline_matches_reference(Device::cpu, seed, 0);
  for (uint64_t seed = 0; seed < 32; ++seed) require_pipeline_matches_reference(Device::cpu, seed, 3);
}

TEST_CASE("the reference engine reads what it writes") {
  for (uint64_t seed = 0; seed < 64; ++seed) require_pipeline_matches_reference(Device::reference, seed, 0);
}

TEST_CASE("a file, which threads read side by side, gives the same bytes as memory") {
  const Folder folder;
  Random random{1};
  const Data plain = random_runs(random, {.size = 5 * grid_bytes + 3, .width = 3, .mean_run = 300});
  folder.write("plain", plain);
  io::FileSource source{(folder / "plain").string()};
  Data encoded;
  io::VectorSink sink{encoded};
  const pipeline::Report report = pipeline::Codec{{.threads = 4}}.encode(source, sink);
  CHECK(first_difference(encoded, encode(plain, {.threads = 1})) == no_difference);
  CHECK(report.plain_size == plain.size());
  CHECK(report.encoded_size == encoded.size());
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
}

TEST_CASE("auto starts CUDA only for a large job on few threads") {
  for (const auto direction : {pipeline::Direction::encode, pipeline::Direction::decode}) {
    CHECK_FALSE(pipeline::gpu_pays(direction, 0, 1));
    CHECK_FALSE(pipeline::gpu_pays(direction, 1024 * MiB, 1));
    CHECK_FALSE(pipeline::gpu_pays(direction, 1024 * 1024 * MiB, 16));
    CHECK(pipeline::gpu_pays(direction, 1024 * 1024 * MiB, 1));
  }
}

}  // namespace streak::test
