#include <doctest/doctest.h>

#include <atomic>

#include "helpers/cache_size.hpp"
#include "helpers/codec.hpp"
#include "io/source.hpp"
#include "pipeline/frame_cache.hpp"

namespace streak::test {
namespace {

class CountingSource final : public io::Source {
 public:
  explicit CountingSource(ByteView bytes) : inner_{bytes} {}

  std::optional<uint64_t> size() const override { return inner_.size(); }
  ByteView read(uint64_t offset, std::span<std::byte> buffer) override {
    ++reads;
    return inner_.read(offset, buffer);
  }

  std::atomic<size_t> reads = 0;

 private:
  io::MemorySource inner_;
};

constexpr size_t frame_bytes = 64 * KiB;
constexpr size_t room_per_frame = frame_bytes + 1 * KiB;

// Uses each of so many frames a few times, in order, and returns how many of those uses missed.
size_t misses_in_pass(const pipeline::FrameCache& cache, size_t frames) {
  const Data bytes(frame_bytes);
  size_t misses = 0;
  for (uint64_t offset = 0; offset < frames * frame_bytes; offset += frame_bytes / 4) {
    if (cache.find(offset)) continue;
    cache.insert(std::make_shared<const IndexedFrame>(Bytes{bytes}, offset / frame_bytes * frame_bytes));
    ++misses;
  }
  return misses;
}

}  // namespace

TEST_CASE("a reader gives any range of any frames, whether it has kept them or not") {
  for (uint64_t seed = 0; seed < 150; ++seed) {
    const Sample sample = random_sample(seed, 0);
    INFO(sample.description);
    Random random{seed};
    const Options options{.level = random.pick({0, 1, 2}), .frame_size = random.pick<size_t>({0, 4096, 5001})};
    const Data encoded = encode(sample.bytes, options);
    REQUIRE(encoded.size() <= max_encoded_size(sample.bytes.size()));
    const Reader reader{encoded};
    for (int round = 0; round < 40; ++round) {
      const size_t offset = random.between(0, sample.bytes.size());
      Data out(random.between(0, random.pick<size_t>({20, 300, 20'000})));
      const ByteView expected =
          ByteView{sample.bytes}.subspan(offset, std::min(out.size(), sample.bytes.size() - offset));
      out.resize(reader.read(offset, out));
      REQUIRE(first_difference(out, expected) == no_difference);
    }
  }
}

TEST_CASE("reading on in small pieces reads a frame once") {
  Random random{1};
  const Data encoded = encode(random_runs(random, {.size = 1 * MiB, .width = 3}));
  CountingSource source{encoded};
  const Reader reader{source};
  Data piece(4 * KiB);
  reader.read(0, piece);
  const size_t reads = source.reads;
  for (uint64_t offset = 0; offset < reader.size(); offset += piece.size()) reader.read(offset, piece);
  CHECK(source.reads == reads);
}

TEST_CASE("the frames of all inputs share one bound, and the least recently used leave") {
  const CacheSize size{4 * frame_bytes};
  const Data bytes(frame_bytes);
  const auto frame_at = [&](uint64_t offset) { return std::make_shared<const IndexedFrame>(Bytes{bytes}, offset); };
  const pipeline::FrameCache first;
  std::optional<pipeline::FrameCache> second{std::in_place};
  first.insert(frame_at(0));
  first.insert(frame_at(2 * bytes.size()));
  second->insert(frame_at(0));
  CHECK_FALSE(first.find(bytes.size()));
  CHECK(first.find(bytes.size() - 1));
  second->insert(frame_at(bytes.size()));
  CHECK(first.find(0));
  CHECK_FALSE(first.find(2 * bytes.size()));
  const std::weak_ptr<const IndexedFrame> kept = second->find(0);
  CHECK_FALSE(kept.expired());
  second.reset();
  CHECK(kept.expired());
  CHECK(first.find(0));
}

TEST_CASE("a loop over more frames than fit misses about those that do not") {
  const CacheSize size{64 * room_per_frame};
  for (const size_t frames : std::array<size_t, 5>{64, 66, 80, 128, 400}) {
    const pipeline::FrameCache cache;
    CHECK(misses_in_pass(cache, frames) == frames);
    for (int pass = 0; pass < 3; ++pass) CHECK(misses_in_pass(cache, frames) <= (frames == 64 ? 0 : frames - 58));
  }
}

TEST_CASE("frames that are used again displace those that no longer are") {
  const CacheSize size{64 * room_per_frame};
  const std::array<pipeline::FrameCache, 2> caches;
  for (size_t turn = 0; turn < 6; ++turn) {
    for (int pass = 0; pass < 2; ++pass) misses_in_pass(caches.at(turn % 2), 50);
    CHECK(misses_in_pass(caches.at(turn % 2), 50) == 0);
  }
}

TEST_CASE("a smaller cache frees its frames at once") {
  const pipeline::FrameCache cache;
  misses_in_pass(cache, 3);
  const std::weak_ptr<const IndexedFrame> kept = cache.find(0);
  CHECK_FALSE(kept.expired());
  const CacheSize size{0};
  CHECK(kept.expired());
  CHECK(misses_in_pass(cache, 3) == 12);
}

TEST_CASE("a frame size has limits") {
  for (const size_t size : {least_frame_size - 1, max_frame_size + 1})
    CHECK(code_of([&] { encode({}, {.frame_size = size}); }) == Error::Code::invalid_argument);
}

}  // namespace streak::test
