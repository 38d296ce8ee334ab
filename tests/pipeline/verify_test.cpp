// --verify against engines that are wrong on purpose.
#include <doctest/doctest.h>

#include "engine/host.hpp"
#include "helpers/codec.hpp"
#include "helpers/device.hpp"
#include "io/sink.hpp"
#include "pipeline/pipeline.hpp"
#include "pipeline/strk_io.hpp"

namespace streak::test {
namespace {

constexpr size_t run_bytes = 1000;

// A frame of zeros, then runs of 500 two-byte items. The faults below strike only there, in the second frame.
Data two_frames() {
  Data plain(default_frame_size);
  for (uint8_t run = 1; run <= 10; ++run) plain.resize(plain.size() + run_bytes, std::byte{run});
  return plain;
}

template <void (*Spoil)(const RunStorage&, std::optional<size_t>&)>
std::optional<size_t> find_wrongly(ByteView items, const RunStorage& storage) {
  auto count = reference_kernels.find(items, storage);
  if (count > 1) Spoil(storage, count);
  return count;
}

void change_a_value(const RunStorage& storage, std::optional<size_t>& /*count*/) {
  storage.values[3 * 2 + 1] = std::byte{99};
}
void drop_the_last_run(const RunStorage& /*storage*/, std::optional<size_t>& count) { count = 9; }
void answer_dense(const RunStorage& /*storage*/, std::optional<size_t>& count) { count.reset(); }
void move_a_boundary(const RunStorage& storage, std::optional<size_t>& /*count*/) {
  --storage.lengths[4];
  ++storage.lengths[5];
}

void expand_wrongly(const RunList& runs, std::span<std::byte> items) {
  reference_kernels.expand(runs, items);
  items[4321] ^= std::byte{1};
}

std::string failure_encoding(decltype(reference_kernels.find) find, bool verify) {
  pipeline::Pipeline pipeline{engine::make_host_engine("wrong", {"", find, reference_kernels.expand})};
  pipeline.set_options({.level = 1, .width = 2, .threads = 2, .verify = verify});
  const Data plain = two_frames();
  io::MemorySource source{plain};
  io::NullSink nowhere;
  pipeline::StrkWriter writer{nowhere};
  return failure_of([&] { encode(pipeline, source, writer, {}); });
}

std::string differs_at(size_t offset_in_second_frame) {
  return "verification failed: the engine differs from the reference at plain offset " +
         std::to_string(default_frame_size + offset_in_second_frame);
}

}  // namespace

TEST_CASE("verify catches an engine that finds wrong runs, and names the offset") {
  CHECK(failure_encoding(find_wrongly<change_a_value>, true) == differs_at(3 * run_bytes + 1));
  CHECK(failure_encoding(find_wrongly<move_a_boundary>, true) == differs_at(5 * run_bytes - 2));
  CHECK(failure_encoding(find_wrongly<drop_the_last_run>, true) == differs_at(9 * run_bytes));
  CHECK(failure_encoding(find_wrongly<answer_dense>, true) == differs_at(0));
  CHECK(failure_encoding(find_wrongly<change_a_value>, false).empty());
  CHECK(failure_encoding(reference_kernels.find, true).empty());
}

TEST_CASE("verify catches an engine that packs wrongly") {
  struct WrongWorker final : engine::Worker {
    bool encode(const engine::EncodeBatch& batch, size_t /*step*/, engine::ThreadState& /*thread*/) override {
      batch.tasks[0].frame = Fill{bytes_of("ab"), 6};
      batch.tasks[0].host_copy = batch.tasks[0].plain;
      return false;
    }
    bool decode(const engine::DecodeBatch& /*batch*/, size_t /*step*/, engine::ThreadState& /*thread*/) override {
      return false;
    }
  };
  struct WrongEngine final : engine::Engine {
    std::string name() const override { return "wrong"; }
    std::string detail() const override { return ""; }
    Limits limits(size_t /*threads*/) const override { return {1, 0}; }
    std::unique_ptr<engine::Worker> make_worker() override { return std::make_unique<WrongWorker>(); }
  };
  pipeline::Pipeline pipeline{std::make_unique<WrongEngine>()};
  const auto failure = [&](std::string_view plain) {
    Data encoded(200);
    return failure_of([&] { save(pipeline, bytes_of(plain), encoded, {.verify = true}); });
  };
  CHECK(failure("ababab").empty());
  CHECK(failure("abaXab").ends_with("at plain offset 3"));
  CHECK(failure("abababab").ends_with("at plain offset 6"));
}

TEST_CASE("verify catches an engine that expands wrongly, before the frame is written") {
  pipeline::Pipeline pipeline{engine::make_host_engine("wrong", {"", reference_kernels.find, expand_wrongly})};
  pipeline.set_options({.threads = 2, .verify = true});
  const Data encoded = encode(two_frames(), {.width = 2});
  io::MemorySource source{encoded};
  Data written;
  io::VectorSink sink{written};
  pipeline::StrkReader reader{source};
  CHECK(failure_of([&] { decode(pipeline, reader, {.sink = &sink}, {}); }) == differs_at(4321));
  CHECK(written.size() == default_frame_size);
  Data part(50);
  CHECK(failure_of([&] { load(pipeline, encoded, part, {.verify = true}, {default_frame_size + 4300, 50}); }) ==
        differs_at(4321));
}

}  // namespace streak::test
