#include "helpers/linked.hpp"

#include <doctest/doctest.h>

#include <set>

#include "codec/linked/cpu_steps.hpp"
#include "container/records.hpp"
#include "helpers/codec.hpp"

namespace streak::test {
namespace {

using codec::zigzag;
using codec::linked::Kind;
using codec::linked::Step;

// Of rows of 10 items and two labels.
Data stream_of_steps(const std::vector<Step>& steps, size_t items) {
  return stream_of(frame_of_steps(steps, 2, 10, items).view());
}

Data digits(std::string_view text) {
  Data items = bytes_of(text);
  for (std::byte& item : items) item &= std::byte{0x0F};
  return items;
}

constexpr Step four_of_0{Kind::new_label, 0, 3};
constexpr Step six_of_1{Kind::new_label, 0, 5};

}  // namespace

TEST_CASE("rows of any width come back, and most are linked") {
  size_t linked = 0;
  for (uint64_t seed = 0; seed < 160; ++seed) {
    const Sample sample = random_rows(seed, 256 * KiB);
    INFO(sample.description);
    const Data encoded = encode(sample.bytes);
    linked += type_of(encoded) == static_cast<uint8_t>(codec::Coding::linked) ? 1 : 0;
    REQUIRE(first_difference(decode(encoded), sample.bytes) == no_difference);
  }
  CHECK(linked > 80);
}

TEST_CASE("every instruction set writes the same bytes, and reads them") {
  for (uint64_t seed = 0; seed < 60; ++seed) {
    const Sample sample = random_rows(seed, 512 * KiB);
    INFO(sample.description);
    const Data expected = encode(sample.bytes);
    for_each_instruction_set([&] {
      REQUIRE(first_difference(encode(sample.bytes), expected) == no_difference);
      REQUIRE(first_difference(decode(expected), sample.bytes) == no_difference);
    });
  }
}

TEST_CASE("the vectors choose the kinds and the contexts that the rules shared with a GPU do") {
  using namespace codec::linked;
  struct ScalarRuns : codec::LabelledRuns {
    int32_t end(int32_t run) const { return ends[run]; }
    bool alike(int32_t other, int32_t run) const { return labels[other] == labels[run]; }
  };
  Random random{1};
  Buffer list;
  codec::Workspace workspace;
  constexpr int32_t stride = 700;
  const Data volume = random_volume(random, {.stride = stride, .rows = 500, .slices = 2, .blobs = 200});
  const ScalarRuns runs{label_runs(runs_of(volume, 1, list), workspace).runs};
  const auto count = static_cast<uint32_t>(runs.count);
  REQUIRE(count >= runs_for_contexts);
  for_each_instruction_set([&] {
    Scratch scratch{workspace.scratch.reserve(LaneSymbols::bytes_for(count) + tokenise_scratch_bytes(count)).data()};
    const LaneSymbols symbols{scratch, count};
    REQUIRE(tokenise(runs, stride, symbols, scratch).has_value());
    uint32_t context = 0;
    for (int32_t run = 0, above = 0; run < runs.count; ++run) {
      INFO("run ", run);
      while (runs.end(above) < runs.end(run) - stride) ++above;
      const Kind kind = meaning_of(symbols.tokens[run]).kind;
      REQUIRE((is_root(kind) ? Kind::listed_label : kind) == match_run(runs, run, above, stride).kind);
      context = static_cast<uint32_t>(run) % lane_runs == 0 ? 0 : context_after(context, symbols.tokens[run - 1]);
      REQUIRE(symbols.contexts[run] == context);
    }
  });
}

TEST_CASE("every instruction set refuses the same changed frames, and gives the same bytes for the others") {
  size_t refused = 0;
  for (uint64_t seed = 0; seed < 24; ++seed) {
    const OwnedFrame frame = linked_frame(seed, 256 * KiB);
    Random random{seed};
    for (int trial = 0; trial < 12; ++trial) {
      INFO("seed ", seed, ", trial ", trial);
      const Data stream = stream_of(with_check_mended(mutated(frame, random)).view());
      const auto outcome = [&] {
        Data decoded;
        return failure_of([&] { decoded = decode(stream); }).empty() ? std::optional{decoded} : std::nullopt;
      };
      const auto expected = outcome();
      refused += expected ? 0 : 1;
      for_each_instruction_set([&] { REQUIRE((outcome() == expected)); });
    }
  }
  CHECK(refused > 100);
  CHECK(refused < 24 * 12);
}

TEST_CASE("an edge goes on the way that it last went, until an odd amount turns it") {
  const Step still;
  const auto moved = [](uint32_t amount) { return Step{.amount = amount}; };
  const Data stream =
      stream_of_steps({four_of_0, six_of_1, moved(2), still, moved(3), still, still, still, moved(2), still}, 50);
  CHECK(decode(stream) == digits("0000111111"
                                 "0000011111"
                                 "0001111111"
                                 "0001111111"
                                 "0011111111"));
}

TEST_CASE("steps that lead nowhere are refused by name") {
  const auto failure = [](const std::vector<Step>& steps, size_t items = 20) {
    return failure_of([&] { decode(stream_of_steps(steps, items)); });
  };
  CHECK(failure({four_of_0, six_of_1, {}, {}}).empty());
  CHECK(contains(failure({{}, four_of_0, six_of_1}), "run 0 follows no earlier run"));
  CHECK(contains(failure({four_of_0, {Kind::like_run_before_last}, six_of_1}), "run 1 follows no earlier run"));
  CHECK(contains(failure({four_of_0, six_of_1, {.link = zigzag(2)}, {}}), "run 2 follows no earlier run"));
  CHECK(contains(failure({four_of_0, six_of_1, {.link = zigzag(-1)}, {}}), "run 2 follows no earlier run"));
  CHECK(contains(failure({four_of_0, six_of_1, {.amount = zigzag(-4)}, {}}), "run 2 does not end after"));
  CHECK(contains(failure({four_of_0, six_of_1, {Kind::listed_label, 2}, {}}), "not in the palette"));
  CHECK(contains(failure({four_of_0, six_of_1, four_of_0, {}}), "not in the palette"));
  CHECK(contains(failure({four_of_0, {Kind::listed_label, 1, 5}, {}, {}}), "labels that are never new"));
  CHECK(contains(failure({four_of_0, six_of_1, {}, {}}, 21), "the runs cover 20 items, but the frame has 21"));
}

TEST_CASE("a changed frame gives an error or its own bytes, and with its check mended an error or its stated size") {
  std::set<std::string> causes;
  for (uint64_t seed = 0; seed < 48; ++seed) {
    const OwnedFrame frame = linked_frame(seed, 64 * KiB);
    const Data plain = decode(stream_of(frame.view()));
    Random random{seed};
    for (int trial = 0; trial < 40; ++trial) {
      INFO("seed ", seed, ", trial ", trial);
      const OwnedFrame changed = mutated(frame, random);
      Data decoded;
      std::string failure = failure_of([&] { decoded = decode(stream_of(changed.view())); });
      REQUIRE((failure.starts_with("offset ") || decoded == plain));
      std::erase_if(failure, isdigit);
      causes.insert(failure);
      failure = failure_of([&] { decoded = decode(stream_of(with_check_mended(changed).view())); });
      REQUIRE((failure.starts_with("offset ") || decoded.size() == plain.size()));
    }
  }
  CHECK(causes.size() >= 11);
}

}  // namespace streak::test
