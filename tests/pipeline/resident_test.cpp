// The resident pipeline, with host memory standing in for a GPU's. tests/gpu has the real one.
#include "support/resident.hpp"

#include <doctest/doctest.h>

#include <deque>

#include "engine/cpu/simd.hpp"
#include "frame/overloaded.hpp"
#include "frame/run_cursor.hpp"
#include "io/memory.hpp"
#include "support/codec.hpp"

namespace streak::test {
namespace {

using engine::ResidentInput;
using engine::ResidentOutput;

class HostLane final : public engine::Finder, public engine::Expander {
 public:
  explicit HostLane(bool faulty) : faulty_{faulty} {}

  void start_gathering(std::span<const ResidentInput> parts) override {
    gathered_.clear();
    for (const ResidentInput& part : parts) gathered_.emplace_back(part.data, part.size);
  }
  std::span<const ByteView> finish_gathering() override { return gathered_; }

  void start_finding(std::span<const engine::Search> batch) override { searches_.assign(batch.begin(), batch.end()); }
  void start_fetching_runs() override {}

  std::optional<RunList> next_runs() override {
    const auto runs = find(searches_.front());
    searches_.pop_front();
    return runs;
  }

  std::optional<RunList> find(const engine::Search& search) override {
    const RunRoom room{runs_, search.width, search.capacity};
    const auto count = engine::usable_simd_kernels().front().find({search.items.data, search.items.size}, room);
    if (faulty_) room.values[0] ^= std::byte{1};
    return count ? std::optional{room.first(*count)} : std::nullopt;
  }

  ByteView download(ResidentInput bytes, Buffer& room) override {
    const auto copy = room.reserve(bytes.size);
    std::copy_n(bytes.data, bytes.size, copy.begin());
    return copy;
  }

  void add(const Frame& frame, uint64_t start, ResidentOutput target) override {
    const std::span out{target.data, target.size};
    std::visit(Overloaded{[&](const Fill& fill) { repeat_into(out, fill.part(start, out.size()).pattern()); },
                          [&](const Runs& runs) { RunReader{runs}.read(start, out); },
                          [&](const Bytes& bytes) { std::copy_n(&bytes.plain[start], out.size(), out.begin()); }},
               frame);
    if (faulty_) out.back() ^= std::byte{1};
  }

  void start_expanding() override {}
  void finish_expanding() override {}
  void abandon() noexcept override {}

 private:
  bool faulty_;
  std::vector<ByteView> gathered_;
  std::deque<engine::Search> searches_;
  Buffer runs_;
};

class HostEngine final : public engine::ResidentEngines, public engine::ResidentEngine {
 public:
  explicit HostEngine(bool faulty = false) : faulty_{faulty} {}

  ResidentEngine& prepare(ResidentInput /*memory*/, CUstream_st* /*stream*/) override { return *this; }

  engine::ResidentLane lane(size_t index) override {
    while (lanes_.size() <= index) lanes_.emplace_back(faulty_);
    return {&lanes_[index], &lanes_[index]};
  }

 private:
  bool faulty_;
  std::deque<HostLane> lanes_;
};

ResidentMemory host_memory() {
  return {
      .copy_in =
          [](ByteView bytes) {
            const auto copy = std::make_shared<Data>(bytes.begin(), bytes.end());
            return std::shared_ptr<std::byte>{copy, copy->data()};
          },
      .copy_out = [](ResidentInput from, std::span<std::byte> to) { std::copy_n(from.data, from.size, to.begin()); }};
}

std::string failure_to_decode(pipeline::ResidentCodec& codec, ByteView encoded, size_t room, const Options& options,
                              io::Range range = {}) {
  Data out(room);
  io::MemorySource source{encoded};
  return failure_of([&] { codec.decode(source, range, {out.data(), room}, options); });
}

}  // namespace

TEST_CASE("resident items give the same file as any others, and come back") {
  pipeline::ResidentCodec codec{std::make_unique<HostEngine>()};
  for (uint64_t seed = 0; seed < 100; ++seed) require_resident_matches_host(codec, host_memory(), seed, 0);
  for (uint64_t seed = 0; seed < 3; ++seed) require_resident_matches_host(codec, host_memory(), seed, 2);
  Random random{1};
  require_resident_matches_host(codec, host_memory(), random_patchwork(random, 12), {.level = 0, .threads = 2}, random);
}

TEST_CASE("a batch reports the first fault in the file, and a buffer that is too small") {
  Random random{1};
  const Data plain = random_runs(random, {.size = 8 * grid_bytes, .mean_run = 3000});
  const Data encoded = encode(plain, {.level = 0});
  pipeline::ResidentCodec codec{std::make_unique<HostEngine>()};
  CHECK(contains(failure_to_decode(codec, encoded, plain.size() - 1, {.threads = 1}), "does not fit"));

  // The cut is met while the batch is taken, and the flip only later, when its first frame is unpacked.
  Data damaged{encoded.begin(), encoded.begin() + std::ssize(encoded) * 3 / 16};
  CHECK(contains(failure_to_decode(codec, damaged, plain.size(), {.threads = 1}), "cut short"));
  damaged[100] ^= std::byte{1};
  CHECK(contains(failure_to_decode(codec, damaged, plain.size(), {.threads = 1}), "checksum"));
  CHECK(failure_to_decode(codec, encoded, plain.size(), {.threads = 3}).empty());
}

TEST_CASE("verification catches a resident engine that is wrong") {
  Random random{1};
  const Data plain = random_runs(random, {.size = 5000});
  pipeline::ResidentCodec codec{std::make_unique<HostEngine>(true)};
  io::NullSink sink;
  CHECK(failure_of([&] { codec.encode({plain.data(), plain.size()}, sink, {.verify = true}); }).ends_with("offset 0"));
  CHECK(failure_to_decode(codec, encode(plain), 50, {.verify = true}, {100, 50}).ends_with("offset 149"));
}

}  // namespace streak::test
