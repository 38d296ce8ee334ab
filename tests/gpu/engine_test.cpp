#include <doctest/doctest.h>

#include <list>
#include <map>

#include <streak/cuda.hpp>

#include "cuda/gpu/runtime.hpp"
#include "engine/host.hpp"
#include "gpu/memory.hpp"
#include "helpers/codec.hpp"
#include "io/sink.hpp"

namespace streak::test {
namespace {

// Most are of one frame, which is quicker and has more edges.
void run_random_jobs(uint64_t first_seed, uint64_t count) {
  for (uint64_t seed = first_seed; seed < first_seed + count; ++seed)
    require_pipeline_matches_reference(Device::gpu, seed, seed % 20 == 0 ? 8 : 0);
}

void fill_card(std::list<cudart::DeviceBuffer>& taken) {
  for (size_t size = size_t{1} << 38; size >= 1 * MiB;) {
    if (!failure_of([&] { taken.emplace_back().reserve(size); }).empty()) size /= 2;
  }
}

}  // namespace

TEST_CASE("a gpu worker agrees with the reference, also on frames larger than its pinned memory") {
  for (const engine::Memory usual : {engine::Memory::host, engine::Memory::device}) {
    const auto engine = engine::make_gpu_engine(0, usual);
    const auto worker = engine->make_worker();
    for (uint64_t seed = 0; seed < 400; ++seed) require_engine_matches_reference(*worker, seed, 0);
    for (uint64_t seed = 0; seed < 32; ++seed) require_engine_matches_reference(*worker, seed, 2);
  }
}

TEST_CASE("frames whose runs fit a worker's pinned memory, and frames whose runs do not, give the host's bytes") {
  Context context{{.level = 0, .width = 1, .device = Device::gpu, .verify = true}};
  Random random{1};
  for (size_t mean_run = 5; mean_run < 40; ++mean_run) {
    INFO("mean run ", mean_run);
    const Data plain = random_runs(random, {.size = default_frame_size, .mean_run = mean_run});
    const Data encoded = context.encode(plain);
    REQUIRE(first_difference(encoded, encode(plain, {.level = 0, .width = 1})) == no_difference);
    REQUIRE(first_difference(context.decode(encoded), plain) == no_difference);
  }
}

TEST_CASE("small frames of every kind share a batch, and large ones are cut by convert") {
  Data plain;
  Data encoded;
  for (uint64_t seed = 0; seed < 300; ++seed) {
    const Data part = random_sample(seed, 0).bytes;
    plain = joined({plain, part});
    encoded = joined({encoded, encode(part)});
  }
  Context context{{.device = Device::gpu}};
  CHECK(first_difference(context.decode(encoded), plain) == no_difference);
  Data in_place(plain.size());
  context.decode_into(encoded, in_place);
  CHECK(first_difference(in_place, plain) == no_difference);
  CHECK(first_difference(convert(context, io::MemorySource{encode(plain, {.level = 4})}), encode(plain)) ==
        no_difference);
}

TEST_CASE("uploads that overlap are timed once") {
  Random random{1};
  const Data plain = random_runs(random, {.size = 40 * default_frame_size, .width = 4, .mean_run = 1000});
  io::MemorySource source{plain};
  io::NullSink sink;
  const auto report =
      Context{{.level = 0, .device = Device::gpu, .threads = 16}}.encode(source, sink, {.profile = true});
  const std::map<std::string_view, double> seconds{report.seconds.begin(), report.seconds.end()};
  CHECK(seconds.at("upload") > 0);
  CHECK(seconds.at("upload") < seconds.at("wall"));
}

TEST_CASE("a thousand random jobs give the reference engine's bytes") { run_random_jobs(0, 1000); }

// two_processes.sh runs this beside another of itself.
TEST_CASE("random jobs on a shared card" * doctest::skip()) { run_random_jobs(1000, 1000); }

TEST_CASE("random jobs fit in the last GiB of the card") {
  std::list<cudart::DeviceBuffer> taken(1);
  taken.front().reserve(960 * MiB);
  fill_card(taken);
  taken.pop_front();
  run_random_jobs(2000, 1000);
}

TEST_CASE("the gpu engine is as good as new after a failure with frames under way") {
  Random random{1};
  const Data plain = random_runs(random, {.size = 40 * default_frame_size, .width = 4, .mean_run = 100});
  const Data encoded = encode(plain);
  Data damaged = encoded;
  damaged[damaged.size() / 2] ^= std::byte{1};
  Context context{{.device = Device::gpu, .threads = 8}};
  Data out(plain.size());
  const auto decode_from = [&](ByteView file) { return failure_of([&] { context.decode_into(file, out); }); };
  CHECK(decode_from(damaged).starts_with("offset "));
  CHECK(decode_from(encoded).empty());
  CHECK(first_difference(out, plain) == no_difference);
}

TEST_CASE("a damaged frame leaves nothing of an earlier call in the output") {
  Random random{1};
  const Data plain = random_volume(random, {.width = 4, .stride = 1024, .rows = 2048});
  Data encoded = encode(plain, {.level = 3});
  REQUIRE(encoded[5] == static_cast<std::byte>(codec::Coding::linked));
  Context context{{.device = Device::gpu, .threads = 1}};
  Data out(plain.size());
  context.decode_into(encoded, out);
  encoded[encoded.size() / 2] ^= std::byte{0xFF};
  Data other(plain.size());
  CHECK(code_of([&] { context.decode_into(encoded, other); }) == Error::Code::corrupt);
  CHECK(is_all_zeros(other));
}

TEST_CASE("on a nearly full card, a context makes do with fewer workers") {
  Random random{1};
  const Data volume = random_volume(random, {.width = 4, .stride = 512, .rows = 2048, .blobs = 2000});
  Data plain;
  while (plain.size() < 512 * MiB) plain.insert(plain.end(), volume.begin(), volume.end());
  const auto items = on_gpu(plain);
  CudaContext context;
  std::list<cudart::DeviceBuffer> taken(1);
  taken.front().reserve(256 * MiB);
  fill_card(taken);
  taken.pop_front();
  for (const int level : {2, 4}) {
    const Options options{.level = level, .threads = 16};
    const Data encoded = context.encode(items.get(), plain.size(), options);
    CHECK(context.decode_into(Reader{encoded, options}, items.get(), plain.size()) == plain.size());
  }
  CHECK(first_difference(on_host(items.get(), plain.size()), plain) == no_difference);
}

TEST_CASE("a device that is not there is named") {
  CHECK(contains(failure_of([] { encode({}, {.device = Device::gpu, .gpu = 999}); }), "there is no device 999"));
}

TEST_CASE("a full card is reported, and can be used once it has room") {
  encode({}, {.device = Device::gpu});  // CUDA 12.0 never tries again to load kernels that did not fit.
  std::list<cudart::DeviceBuffer> taken;
  fill_card(taken);
  CHECK(contains(failure_of([] { encode({}, {.device = Device::gpu}); }), "out of memory"));
  taken.clear();
  require_pipeline_matches_reference(Device::gpu, 3, 2);
}

}  // namespace streak::test
