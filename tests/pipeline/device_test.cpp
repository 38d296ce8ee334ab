// Batches of device memory, with the host's standing in for it. tests/gpu has the real one.
#include "helpers/device.hpp"

#include <doctest/doctest.h>

#include <atomic>

#include "array/device_items.hpp"
#include "helpers/codec.hpp"
#include "pipeline/batch.hpp"
#include "spec/array_spec.hpp"

namespace streak::test {
namespace {

std::atomic<size_t> frames_begun = 0;

// Takes a further step for each batch, as a GPU does, and declines some trials.
class SlowWorker final : public engine::Worker {
 public:
  bool encode(const engine::EncodeBatch& batch, size_t step, engine::ThreadState& thread) override {
    frames_begun += step == 0 ? batch.tasks.size() : 0;
    const auto has_header = [](const engine::EncodeTask& task) { return may_have_header(task.plain); };
    if (batch.is_speculative && (batch.tasks.size() % 2 == 0 || std::ranges::any_of(batch.tasks, has_header))) {
      for (engine::EncodeTask& task : batch.tasks) task.is_declined = true;
      return step == 0;
    }
    return step == 0 || inner_->encode(batch, 0, thread);
  }
  bool decode(const engine::DecodeBatch& batch, size_t step, engine::ThreadState& thread) override {
    frames_begun += step == 0 ? batch.tasks.size() : 0;
    return step == 0 || inner_->decode(batch, 0, thread);
  }

 private:
  std::unique_ptr<Worker> inner_ = engine::make_cpu_engine()->make_worker();
};

class SlowEngine final : public engine::Engine {
 public:
  std::string name() const override { return "slow"; }
  std::string detail() const override { return ""; }
  Limits limits(size_t threads) const override { return {.workers = 2 * threads, .background = 1}; }
  std::unique_ptr<engine::Worker> make_worker() override { return std::make_unique<SlowWorker>(); }
};

DeviceMemory host_memory() {
  return {.copy_in =
              [](ByteView bytes) {
                const auto copy = std::make_shared<Data>(bytes.begin(), bytes.end());
                return std::shared_ptr<std::byte>{copy, copy->data()};
              },
          .copy_out = [](const std::byte* from, size_t size) { return Data{from, from + size}; }};
}

std::string failure_to_decode(pipeline::Pipeline& pipeline, ByteView encoded, size_t capacity, const Options& options) {
  Data out(capacity);
  return failure_of([&] { load(pipeline, encoded, out, options); });
}

}  // namespace

TEST_CASE("items on a device give the same file as any others, and come back") {
  pipeline::Pipeline pipeline{std::make_unique<SlowEngine>()};
  for (uint64_t seed = 0; seed < 100; ++seed) require_device_matches_host(pipeline, host_memory(), seed, 0);
  for (uint64_t seed = 0; seed < 3; ++seed) require_device_matches_host(pipeline, host_memory(), seed, 2);
  Random random{1};
  require_device_matches_host(pipeline, host_memory(), random_frames(random, 12), {.level = 0, .threads = 2}, random);
}

TEST_CASE("each buffer of a batch gets its own bytes, or its own error") {
  pipeline::Pipeline pipeline{std::make_unique<SlowEngine>()};
  for (const Options& options : {Options{.threads = 3}, Options{.level = 0, .threads = 1, .verify = true}}) {
    pipeline.set_options(options);
    require_batches_match_host([&](std::span<BatchItem> items) { encode_batch(pipeline, items); },
                               [&](std::span<BatchItem> items) { decode_batch(pipeline, items); }, host_memory(),
                               options, 300);
  }
}

TEST_CASE("arrays on a device get the bytes of those on the host") {
  pipeline::Pipeline pipeline{std::make_unique<SlowEngine>()};
  for (const Options& options : {Options{}, Options{.level = 1, .threads = 3, .verify = true, .frame_size = 4 * KiB}}) {
    pipeline.set_options(options);
    require_arrays_match_host([&](auto arrays, auto encoded) { array::encode_arrays(pipeline, arrays, encoded); },
                              [&](auto arrays, auto out) { array::decode_arrays(pipeline, arrays, out); },
                              host_memory(), options);
  }
}

TEST_CASE("a batch reports the first fault in the file, and a buffer that is too small") {
  Random random{1};
  const Data plain = random_runs(random, {.size = 8 * default_frame_size, .mean_run = 3000});
  const Data encoded = encode(plain, {.level = 1});
  pipeline::Pipeline pipeline{std::make_unique<SlowEngine>()};
  CHECK(contains(failure_to_decode(pipeline, encoded, plain.size() - 1, {.threads = 1}), "does not fit"));

  // The cut is met while the batch is taken, and the flip only later, when its first frame is unpacked.
  Data damaged{encoded.begin(), encoded.begin() + std::ssize(encoded) * 3 / 16};
  CHECK(contains(failure_to_decode(pipeline, damaged, plain.size(), {.threads = 1}), "cut short"));
  damaged[100] ^= std::byte{1};
  CHECK(contains(failure_to_decode(pipeline, damaged, plain.size(), {.threads = 1}), "checksum"));
  CHECK(failure_to_decode(pipeline, encoded, plain.size(), {.threads = 3}).empty());
}

TEST_CASE("a buffer's first error ends its work") {
  pipeline::Pipeline pipeline{std::make_unique<SlowEngine>()};
  const Options options{.level = 0, .threads = 1, .frame_size = 4 * KiB};
  Data plain = Random{1}.bytes(8 * MiB);
  Data encoded = encode(plain, options);
  const size_t frames = plain.size() / options.frame_size;
  frames_begun = 0;
  CHECK_THROWS_AS(save(pipeline, plain, std::span{encoded}.first(10), options), Error);
  CHECK(frames_begun.exchange(0) < frames / 2);
  encoded = encode(plain, options);
  encoded[1000] ^= std::byte{1};
  CHECK_THROWS_AS(load(pipeline, encoded, plain, options), Error);
  CHECK(frames_begun < frames / 2);
}

}  // namespace streak::test
