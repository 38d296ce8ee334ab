#include "support/scheduler.hpp"

#include <doctest/doctest.h>
#include <unistd.h>

#include <latch>
#include <numeric>
#include <thread>

#include <streak/error.hpp>
#include <streak/streak.hpp>

#include "helpers/codec.hpp"
#include "helpers/files.hpp"
#include "io/sink.hpp"

namespace streak::test {
namespace {

enum class Step : uint8_t { take, start, finish, emit };

// Numbered batches without any data. `on_step` sees each step of each.
class Script final : public Job {
 public:
  explicit Script(size_t count, uint64_t size = default_frame_size) : frames{count}, frame_size_{size} {}

  std::string play(const Schedule& schedule) {
    schedule_ = schedule;
    frame_in_slot_.resize(schedule.slots);
    ThreadPool pool;
    return failure_of([&] { threads_used = run(*this, pool); });
  }

  size_t frames;
  std::function<void(Step, size_t)> on_step = [](Step, size_t) {};
  size_t taken = 0;
  size_t threads_used = 0;
  std::vector<size_t> emitted;

  Schedule make_schedule() override { return schedule_; }

  std::optional<Taken> take(Turn turn) override {
    if (taken == frames) return std::nullopt;
    on_step(Step::take, frame_in_slot_.at(turn.slot) = taken++);
    return Taken{.size = frame_size_, .is_last = taken == frames};
  }

  bool process(Turn turn) override {
    if (turn.thread >= schedule_.threads) throw Error{Error::Code::other, "a thread too many"};
    on_step(turn.step == 0 ? Step::start : Step::finish, frame_in_slot_[turn.slot]);
    return turn.step == 0;
  }

  void emit(Turn turn) override {
    on_step(Step::emit, frame_in_slot_[turn.slot]);
    emitted.push_back(frame_in_slot_[turn.slot]);
  }

 private:
  uint64_t frame_size_;
  Schedule schedule_;
  std::vector<size_t> frame_in_slot_;
};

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
    Script script{random.between(0, 40), random.pick<uint64_t>({100 * KiB, default_frame_size})};
    const size_t first_bad = random.between(0, 2 * script.frames);
    const auto bad_step = static_cast<Step>(random.between(0, 3));
    script.on_step = [&](Step step, size_t frame) {
      if ((frame * 7 + seed + static_cast<size_t>(step)) % 5 == 0) std::this_thread::yield();
      if (frame == first_bad ? step == bad_step : frame > first_bad)
        throw Error{Error::Code::other, std::to_string(frame)};
    };
    const size_t slots = random.between(1, 9);
    const size_t threads = random.between(1, 6);
    const std::string failure = script.play({threads, slots, random.between(0, 4), random.pick<size_t>({0, 0, 9})});
    REQUIRE(script.emitted == first_numbers(std::min(first_bad, script.frames)));
    REQUIRE(failure == (first_bad < script.frames ? std::to_string(first_bad) : ""));
    REQUIRE(script.threads_used <= threads);
  }
}

TEST_CASE("every thread works at once") {
  constexpr size_t threads = 5;
  std::latch all_busy{threads};
  Script script{threads};
  script.on_step = [&](Step step, size_t) {
    if (step == Step::finish) all_busy.arrive_and_wait();
  };
  CHECK(script.play({threads, threads}).empty());
  CHECK(script.threads_used == threads);
}

TEST_CASE("one thread keeps a background engine supplied") {
  std::vector<size_t> lead;
  Script script{6};
  script.on_step = [&](Step step, size_t frame) {
    if (step == Step::finish) lead.push_back(script.taken - frame - 1);
  };
  CHECK(script.play({.slots = 4, .background = 3}).empty());
  CHECK(lead == std::vector<size_t>{3, 3, 3, 2, 1, 0});
}

TEST_CASE("little work, or one batch of any size, starts no thread") {
  for (Script script : {Script{100, 1000}, Script{1, max_frame_size}}) {
    CHECK(script.play({8, 8}).empty());
    CHECK(script.threads_used == 1);
  }
}

TEST_CASE("many small batches reach every thread") {
  constexpr size_t threads = 8;
  std::latch all_busy{threads};
  Script script{64, 256 * KiB};
  script.on_step = [&](Step step, size_t frame) {
    if (step == Step::start && frame >= 3 && frame < 3 + threads) all_busy.arrive_and_wait();
  };
  CHECK(script.play({threads, threads}).empty());
  CHECK(script.threads_used == threads);
}

TEST_CASE("a failure ends the run while the input is still open") {
  Random random{1};
  Data encoded = encode(random_runs(random, {.size = default_frame_size, .mean_run = 5000}));
  encoded.resize(encoded.size() - 48);
  encoded.back() ^= std::byte{1};
  Pipe pipe;
  REQUIRE(write(pipe.writing.get(), encoded.data(), encoded.size()) == encoded.size());
  io::FileSource source{std::move(pipe.reading)};
  io::NullSink nowhere;
  CHECK(failure_of([&] { Context{{.threads = 4}}.decode(source, nowhere); }).starts_with("offset "));
}

}  // namespace streak::test
