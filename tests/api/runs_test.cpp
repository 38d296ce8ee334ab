#include <doctest/doctest.h>

#include <streak/runs.hpp>

#include "helpers/codec.hpp"

namespace streak::test {
namespace {

struct CountedRuns {
  Data values;
  std::vector<uint64_t> counts;
};

CountedRuns runs_item_by_item(ByteView items, size_t width) {
  CountedRuns runs;
  for (size_t at = 0; at < items.size(); at += width) {
    const ByteView item = items.subspan(at, width);
    if (at == 0 || !std::ranges::equal(item, items.subspan(at - width, width))) {
      runs.values.insert(runs.values.end(), item.begin(), item.end());
      runs.counts.push_back(0);
    }
    ++runs.counts.back();
  }
  return runs;
}

}  // namespace

TEST_CASE("runs of items of any width are found, as far as there is room, and expanded again") {
  for (uint64_t seed = 0; seed < 120; ++seed) {
    Random random{seed};
    const size_t width = 1 + seed % 40;
    const auto count = random.pick<size_t>({0, 1, 100, 16384, 16385, 50'000});
    const Data items =
        random_runs(random, {.size = count * width, .width = width, .mean_run = random.pick<size_t>({1, 9, 30'000})});
    INFO("seed ", seed);
    const CountedRuns expected = runs_item_by_item(items, width);
    for (const size_t room : {size_t{0}, expected.counts.size() / 2, expected.counts.size()}) {
      CountedRuns found{Data(room * width), std::vector<uint64_t>(room)};
      REQUIRE(find_runs(items, width, found.values, found.counts) == expected.counts.size());
      REQUIRE(std::ranges::equal(found.counts, std::span{expected.counts}.first(room)));
      REQUIRE(first_difference(found.values, ByteView{expected.values}.first(room * width)) == no_difference);
    }
    Data expanded(items.size());
    expand_runs(expected.values, width, expected.counts, expanded);
    REQUIRE(first_difference(expanded, items) == no_difference);
  }
}

TEST_CASE("a count may be 0, or longer than the kernels take at once") {
  const std::vector<uint64_t> counts{0, 2, 0, 9 * MiB, 1, 0};
  Data items(9 * MiB + 3);
  expand_runs(bytes_of("xaybcz"), 1, counts, items);
  CHECK(first_difference(items, joined({bytes_of("aa"), Data(9 * MiB, std::byte{'b'}), bytes_of("c")})) ==
        no_difference);
}

TEST_CASE("sizes that do not agree are refused, and a poll can cancel") {
  Data items(4);
  const auto expand = [&](const std::vector<uint64_t>& counts) { expand_runs(bytes_of("ab"), 1, counts, items); };
  CHECK(code_of([&] { expand({2, 3}); }) == Error::Code::buffer_too_small);
  CHECK(code_of([&] { expand({5, UINT64_MAX}); }) == Error::Code::buffer_too_small);
  CHECK(code_of([&] { expand({2, 1}); }) == Error::Code::invalid_argument);
  CHECK(code_of([&] { expand({4}); }) == Error::Code::invalid_argument);
  for (const size_t width : {0U, 3U})
    CHECK(code_of([&] { find_runs(items, width, {}, {}); }) == Error::Code::invalid_argument);

  items.resize(9 * MiB);
  const auto cancel = [] { throw Error{Error::Code::other, "cancelled"}; };
  CHECK(failure_of([&] { find_runs(items, 1, {}, {}, cancel); }) == "cancelled");
  CHECK(failure_of([&] { expand_runs(bytes_of("a"), 1, std::vector{9 * MiB}, items, cancel); }) == "cancelled");
}

}  // namespace streak::test
