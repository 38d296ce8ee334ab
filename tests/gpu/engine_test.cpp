#include <doctest/doctest.h>

#include <list>

#include "engine/gpu/lane.hpp"
#include "engine/reference.hpp"
#include "io/memory.hpp"
#include "pipeline/codec.hpp"
#include "support/codec.hpp"

namespace streak::test {
namespace {

void require_finds_reference_runs(engine::Lane& lane, ByteView items, size_t width) {
  Buffer buffer;
  const RunRoom room{buffer, width, items.size() / width};
  const RunList expected = room.first(engine::reference_kernels.find(items, room).value_or(0));
  lane.start_finding(width, items.size(), expected.count());
  lane.add_items(items);
  const RunList found = lane.finish_finding().value_or(RunList{});
  REQUIRE(first_difference(found.values, expected.values) == no_difference);
  REQUIRE(first_difference(std::as_bytes(found.lengths), std::as_bytes(expected.lengths)) == no_difference);
}

// Most are of one frame, which is quicker and has more edges.
void run_random_jobs(uint64_t first_seed, uint64_t count) {
  for (uint64_t seed = first_seed; seed < first_seed + count; ++seed)
    require_pipeline_matches_reference(Device::gpu, seed, seed % 20 == 0 ? 8 : 0);
}

void fill_card(std::list<engine::gpu::DeviceBuffer>& hoard) {
  for (size_t size = size_t{1} << 38; size >= 1 * MiB;) {
    if (!failure_of([&] { hoard.emplace_back().reserve(size); }).empty()) size /= 2;
  }
}

}  // namespace

TEST_CASE("a gpu lane agrees with the reference, also on frames larger than its pinned memory") {
  engine::Engine engine = engine::make_gpu_engine(1, 0);
  for (uint64_t seed = 0; seed < 200; ++seed) require_engine_matches_reference(engine, seed, 0);
  engine.piece_bytes = 0;  // Pieces of a few items would take minutes: each is a launch.
  for (uint64_t seed = 200; seed < 800; ++seed) require_engine_matches_reference(engine, seed, 0);
  for (uint64_t seed = 0; seed < 64; ++seed) require_engine_matches_reference(engine, seed, 2);
}

TEST_CASE("a gpu lane takes items from its own pinned memory, at any alignment") {
  const engine::Engine engine = engine::make_gpu_engine(1, 0);
  engine::Lane& lane = *engine.lanes[0];
  Random random{1};
  for (size_t shift = 0; shift <= 16; ++shift) {
    for (const size_t size : {size_t{1}, size_t{15}, size_t{33}, 70 * KiB + shift, grid_bytes - shift}) {
      INFO("shift ", shift, ", size ", size);
      const auto items = lane.plain_buffer.reserve(shift + size).last(size);
      std::ranges::copy(random_runs(random, {.size = size}), items.begin());
      require_finds_reference_runs(lane, items, 1);
    }
  }
}

TEST_CASE("a gpu lane finds runs that just fit its pinned memory, and runs that just do not") {
  const engine::Engine engine = engine::make_gpu_engine(1, 0);
  for (const size_t width : {1U, 3U, 4U, 16U}) {
    const size_t room = engine::gpu::GpuLane::pinned_run_count(width);
    for (const size_t count : {room - 1, room, room + 1}) {
      INFO("width ", width, ", runs ", count);
      Data items(count * width);
      for (size_t item = 0; item < count; item += 2) items[item * width] = std::byte{1};
      require_finds_reference_runs(*engine.lanes[0], items, width);
    }
  }
}

TEST_CASE("uploads that overlap are timed once") {
  Random random{1};
  const Data plain = random_runs(random, {.size = 40 * grid_bytes, .width = 4, .mean_run = 1000});
  io::MemorySource source{plain};
  io::NullSink sink;
  const auto report = pipeline::Codec{{.level = 0, .device = Device::gpu, .threads = 16}}.encode(source, sink);
  CHECK(report.stages[pipeline::Stage::upload].count() > 0);
  CHECK(report.stages[pipeline::Stage::upload].count() < report.wall.count());
}

TEST_CASE("a thousand random jobs give the reference engine's bytes") { run_random_jobs(0, 1000); }

// two_processes.sh runs this beside another of itself.
TEST_CASE("random jobs on a shared card" * doctest::skip()) { run_random_jobs(1000, 1000); }

TEST_CASE("random jobs fit in the last GiB of the card") {
  std::list<engine::gpu::DeviceBuffer> hoard(1);
  hoard.front().reserve(960 * MiB);
  fill_card(hoard);
  hoard.pop_front();
  run_random_jobs(2000, 1000);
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
  fill_card(hoard);
  CHECK(contains(failure_of([] { encode({}, {.device = Device::gpu}); }), "out of memory"));
  hoard.clear();
  require_pipeline_matches_reference(Device::gpu, 3, 2);
}

}  // namespace streak::test
