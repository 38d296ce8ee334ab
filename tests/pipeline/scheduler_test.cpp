#include "pipeline/scheduler.hpp"

#include <doctest/doctest.h>
#include <unistd.h>

#include <latch>
#include <numeric>
#include <thread>

#include <streak/error.hpp>

#include "io/memory.hpp"
#include "pipeline/codec.hpp"
#include "support/codec.hpp"
#include "support/files.hpp"

namespace streak::test {
namespace {

enum class Step : uint8_t { take, start, finish, emit };

// Numbered frames without any data. `on_step` sees each step of each.
struct Script {
  size_t frames = 0;
  uint64_t frame_size = grid_bytes;
  std::function<void(Step, size_t)> on_step = [](Step, size_t) {};
  size_t taken = 0;
  size_t threads_used = 0;
  std::vector<size_t> emitted;
};

class ScriptedSlot final : public pipeline::Slot {
 public:
  explicit ScriptedSlot(Script& script) : script_{&script} {}

  std::optional<uint64_t> take() override {
    if (script_->taken == script_->frames) return std::nullopt;
    frame_ = script_->taken++;
    script_->on_step(Step::take, frame_);
    return script_->frame_size;
  }
  void start() override { script_->on_step(Step::start, frame_); }
  void finish() override { script_->on_step(Step::finish, frame_); }
  void emit() override {
    script_->on_step(Step::emit, frame_);
    script_->emitted.push_back(frame_);
  }

 private:
  Script* script_;
  size_t frame_ = 0;
};

std::string play(Script& script, size_t slot_count, size_t threads, size_t background) {
  std::vector<ScriptedSlot> slots(slot_count, ScriptedSlot{script});
  std::vector<pipeline::Slot*> pointers(slot_count);
  std::ranges::transform(slots, pointers.begin(), [](auto& slot) { return &slot; });
  return failure_of([&] { script.threads_used = pipeline::run(pointers, {threads, background, [] {}}); });
}

std::vector<size_t> first_numbers(size_t count) {
  std::vector<size_t> numbers(count);
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}

}  // namespace

TEST_CASE("frames come out in order, up to the first that fails, whose failure is the one reported") {
  for (uint64_t seed = 0; seed < 600; ++seed) {
    INFO("seed ", seed);
    Random random{seed};
    Script script{.frames = random.between(0, 40)};
    const size_t first_bad = random.between(0, 2 * script.frames);
    const auto bad_step = static_cast<Step>(random.between(0, 3));
    script.on_step = [&](Step step, size_t frame) {
      if ((frame * 7 + seed + static_cast<size_t>(step)) % 5 == 0) std::this_thread::yield();
      if (frame == first_bad ? step == bad_step : frame > first_bad) throw Error{std::to_string(frame)};
    };
    const size_t slots = random.between(1, 9);
    const size_t threads = random.between(1, 6);
    const std::string failure = play(script, slots, threads, random.between(0, 4));
    REQUIRE(script.emitted == first_numbers(std::min(first_bad, script.frames)));
    REQUIRE(failure == (first_bad < script.frames ? std::to_string(first_bad) : ""));
    REQUIRE(script.threads_used <= threads);
  }
}

TEST_CASE("every thread works at once") {
  constexpr size_t threads = 5;
  std::latch all_busy{threads};
  Script script{.frames = threads, .on_step = [&](Step step, size_t) {
                  if (step == Step::finish) all_busy.arrive_and_wait();
                }};
  CHECK(play(script, threads, threads, 0).empty());
  CHECK(script.threads_used == threads);
}

TEST_CASE("one thread keeps a background engine supplied") {
  std::vector<size_t> lead;
  Script script{.frames = 6};
  script.on_step = [&](Step step, size_t frame) {
    if (step == Step::finish) lead.push_back(script.taken - frame - 1);
  };
  CHECK(play(script, 4, 1, 3).empty());
  CHECK(lead == std::vector<size_t>{3, 3, 3, 2, 1, 0});
}

TEST_CASE("small frames start no thread") {
  Script script{.frames = 100, .frame_size = 1000};
  CHECK(play(script, 8, 8, 0).empty());
  CHECK(script.threads_used == 1);
}

TEST_CASE("a failure ends the run while the input is still open") {
  Random random{1};
  Data encoded = encode(random_runs(random, {.size = grid_bytes, .mean_run = 5000}));
  encoded.resize(encoded.size() - 48);
  encoded.back() ^= std::byte{1};
  Pipe pipe;
  REQUIRE(write(pipe.writing.get(), encoded.data(), encoded.size()) == encoded.size());
  io::FileSource source{std::move(pipe.reading)};
  io::NullSink nowhere;
  CHECK(failure_of([&] { pipeline::Codec{{.threads = 4}}.decode(source, nowhere); }).starts_with("offset "));
}

}  // namespace streak::test
