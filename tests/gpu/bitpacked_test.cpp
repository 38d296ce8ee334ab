// At level 0 the GPU does everything, and agrees with the CPU on any bytes.
#include <doctest/doctest.h>

#include <streak/cuda.hpp>

#include "container/record.hpp"
#include "cuda/device.hpp"
#include "gpu/memory.hpp"
#include "helpers/codec.hpp"
#include "helpers/frames.hpp"

namespace streak::test {
namespace {

constexpr std::byte guard{0xA5};

// Payloads then go straight between the device and the caller's buffer.
void require_same_through_pinned_memory(const Data& plain, const Options& options, size_t misalignment) {
  static CudaContext context;
  const Data expected = encode(plain, options);
  const Data margin(misalignment, guard);
  const cudart::PinnedMemory pinned{expected.size() + 2 * misalignment};
  REQUIRE(lies_within(pinned.bytes(), cudart::pinned_memory_around(pinned.bytes().data())));
  std::ranges::fill(pinned.bytes(), guard);
  const auto encoded = pinned.bytes().subspan(misalignment, expected.size());
  REQUIRE(context.encode_into(on_gpu(plain).get(), plain.size(), encoded, options) == expected.size());
  REQUIRE(first_difference(pinned.bytes(), joined({margin, expected, margin})) == no_difference);
  const auto out = on_gpu(Data(plain.size(), guard));
  REQUIRE(context.decode_into(Reader{ByteView{encoded}, options}, out.get(), plain.size()) == plain.size());
  REQUIRE(first_difference(on_host(out.get(), plain.size()), plain) == no_difference);
}

void require_changed_frames_decode_as_on_host(uint64_t frames, int changes) {
  std::vector<Data> streams;
  for (uint64_t seed = 0; seed < frames; ++seed) {
    Random random{seed};
    const OwnedFrame frame = seed % 12 == 5 ? first_frame(encode(random.bytes(40 * seed), {.level = 0}))
                                            : bitpacked_frame(seed, seed % 8 == 0 ? 512 * KiB : 32 * KiB);
    for (int trial = 0; trial < changes; ++trial) {
      const OwnedFrame changed = with_bytes_changed(frame, random);
      OwnedFrame forged = changed;
      // So that only the payload's structure can tell of the change.
      forged.header.content_check = codec::CheckedPieces{forged.header.coding, forged.payload}.checksum();
      streams.push_back(stream_of((trial % 4 == 0 ? changed : forged).view()));
    }
  }
  CudaContext context;
  const auto decode_batch = [&](std::span<BatchItem> items) { context.decode_batch(items); };
  const size_t whole = require_batch_decodes_as_host(decode_batch, gpu_memory(), streams);
  CHECK(whole > streams.size() / 20);
  CHECK(whole < streams.size() / 2);
}

}  // namespace

TEST_CASE("runs of any lengths and values give the host's bytes, and come back") {
  pipeline::Pipeline pipeline{engine::make_gpu_engine(0, engine::Memory::device)};
  for (uint64_t seed = 0; seed < 300; ++seed) {
    const Sample sample = random_stretches(seed, seed % 11 == 0 ? 9 * MiB : 300 * KiB);
    INFO(sample.description);
    Random random{seed};
    const Options options{.level = 0, .width = random.pick<size_t>({0, sample.width}), .verify = seed % 4 == 0};
    require_device_matches_host(pipeline, gpu_memory(), sample.bytes, options, random);
  }
}

TEST_CASE("stored frames of any size get the host's check") {
  pipeline::Pipeline pipeline{engine::make_gpu_engine(0, engine::Memory::device)};
  Random random{1};
  for (const size_t edge : {240U, 256U, 1024U, 2048U, 60U * 1024, 61U * 1024, 120U * 1024, 4U << 20}) {
    for (const size_t size : {edge - 1, edge, edge + 1, edge + 17, edge + 64, edge + 65}) {
      INFO(size, " bytes");
      require_device_matches_host(pipeline, gpu_memory(), random.bytes(size), {.level = 0}, random);
    }
  }
}

TEST_CASE("the host neither packs nor unpacks at level 0") {
  const auto engine = engine::make_gpu_engine(0, engine::Memory::device);
  const auto worker = engine->make_worker();
  Random random{1};
  for (const Data& plain : {random.bytes(1 * MiB), random_runs(random, {.size = 4 * MiB, .mean_run = 2}),
                            random_runs(random, {.size = 1 * MiB, .width = 7, .header = 3})}) {
    require_device_works_alone(*worker, gpu_memory(), plain, 0);
  }
}

TEST_CASE("pinned memory gets the same bytes as any other, and none beside them") {
  for (uint64_t seed = 0; seed < 24; ++seed) {
    INFO("seed ", seed);
    Random random{seed};
    const Data plain = seed % 2 == 0 ? random_frames(random, 1 + seed / 4) : random_stretches(seed, 9 * MiB).bytes;
    require_same_through_pinned_memory(plain, {.level = seed % 6 == 4 ? 2 : 0, .verify = seed % 5 == 1}, seed % 7);
  }
}

TEST_CASE("a job may have more runs than one turn has scratch for, and more frames than one batch") {
  Random random{1};
  Data plain = random_runs(random, {.size = 3 * MiB + 1, .mean_run = 2});
  while (plain.size() < 300 * MiB) plain = joined({plain, plain});
  require_same_through_pinned_memory(joined({ByteView{plain}.first(80 * MiB)}), {.level = 0}, 1);
  require_same_through_pinned_memory(plain, {.level = 0, .threads = 2}, 0);
  require_same_through_pinned_memory(joined({ByteView{plain}.first(80 * MiB)}),
                                     {.level = 0, .frame_size = max_frame_size}, 0);
}

TEST_CASE("a payload that holds a header is masked, wherever that lies") {
  Random random{1};
  for (const size_t place : {0U, 1U, 2U, 3U, 127U, 2045U, 600'000U - 48}) {
    INFO("at ", place);
    Data plain = random.bytes(600'000);
    std::ranges::copy(to_bytes(container::EndHeader{}), &plain[place]);
    REQUIRE(first_frame(encode(plain, {.level = 0})).header.xor_key != 0);
    require_same_through_pinned_memory(plain, {.level = 0}, 0);
  }
}

TEST_CASE("changed frames get the CPU's error, or its bytes") { require_changed_frames_decode_as_on_host(96, 60); }

TEST_CASE("so do a few, which racecheck has time for") { require_changed_frames_decode_as_on_host(16, 16); }

TEST_CASE("nothing is written of a frame whose last byte is damaged") {
  Random random{1};
  const Data runs = random_runs(random, {.size = 1 * MiB});
  for (const Data& plain : {runs, random.bytes(1 * MiB)}) {
    OwnedFrame frame = first_frame(encode(plain, {.level = 0}));
    frame.payload.back() ^= std::byte{1};
    const Data encoded = stream_of(frame.view());
    const auto input = on_gpu(encoded);
    const Data untouched(plain.size(), guard);
    const auto out = on_gpu(untouched);
    const std::string expected = failure_of([&] { decode(encoded); });
    REQUIRE(contains(expected, "checksum"));
    CudaDecoder decoder{input.get(), encoded.size()};
    decoder.decode_into(out.get(), plain.size());
    CHECK(failure_of([&] { decoder.check(); }) == expected);
    CHECK(failure_of([&] { CudaContext{}.decode_into(Reader{encoded}, out.get(), plain.size()); }) == expected);
    CHECK(on_host(out.get(), plain.size()) == untouched);
  }
}

}  // namespace streak::test
