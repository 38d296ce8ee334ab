// Level 0's coding on the host.
#include <doctest/doctest.h>

#include "codec/bitpacked/format.hpp"
#include "helpers/codec.hpp"
#include "helpers/frames.hpp"

namespace streak::test {
namespace {

using codec::Coding;
using codec::bitpacked::tile_runs;

template <class Item>
Data items_of(size_t runs, const std::function<std::pair<Item, size_t>(size_t)>& run_number) {
  std::vector<Item> items;
  for (size_t run = 0; run < runs; ++run) {
    const auto [value, length] = run_number(run);
    items.insert(items.end(), length, value);
  }
  return joined({std::as_bytes(std::span{items})});
}

double bits_per_run(const Data& plain, size_t width) {
  const Data stream = encode(plain, {.level = 0, .width = width});
  const OwnedFrame frame = first_frame(stream);
  CHECK(frame.header.coding == Coding::bitpacked);
  CHECK(first_difference(decode(stream), plain) == no_difference);
  return 8.0 * frame.header.payload_size / frame.header.runs;
}

std::string failure_in(const OwnedFrame& frame) {
  return failure_of([&] { decode(stream_of(frame.view())); });
}

}  // namespace

TEST_CASE("every instruction set packs the same planes, and unpacks them") {
  size_t packed = 0;
  for (uint64_t seed = 0; seed < 200; ++seed) {
    const Sample sample = random_stretches(seed, seed % 20 == 0 ? 6 * MiB : 200 * KiB);
    INFO(sample.description);
    const Options options{.level = 0, .width = sample.width};
    const Data expected = encode(sample.bytes, options);
    packed += first_frame(expected).header.coding == Coding::bitpacked ? 1U : 0U;
    for_each_instruction_set([&] {
      REQUIRE(first_difference(encode(sample.bytes, options), expected) == no_difference);
      REQUIRE(first_difference(decode(expected), sample.bytes) == no_difference);
    });
  }
  CHECK(packed > 150);
}

TEST_CASE("runs end anywhere in a group and in a tile") {
  for (const size_t runs : {2U, 31U, 32U, 33U, tile_runs - 1, tile_runs, tile_runs + 1, 2 * tile_runs}) {
    INFO(runs, " runs");
    bits_per_run(items_of<uint16_t>(runs, [](size_t run) { return std::pair{run * 77, 30 + run % 5}; }), 2);
  }
}

TEST_CASE("a run costs the bits that change, and a few long ones cost only their own") {
  // Beside those, a group has a byte and an item.
  CHECK(bits_per_run(items_of<uint8_t>(9000, [](size_t run) { return std::pair{run % 2 * 128, 4}; }), 1) < 3.6);
  const auto one_long = [](size_t run) { return std::pair{run % 2, run % 32 == 5 ? 9000 : 4}; };
  CHECK(bits_per_run(items_of<uint8_t>(9000, one_long), 1) < 5.6);
  const auto sorted = [](size_t run) { return std::pair{0xFFFFF000 + 3 * run, 8}; };
  CHECK(bits_per_run(items_of<uint64_t>(9000, sorted), 8) < 7.5);
  const auto floats = [](size_t run) { return std::pair{static_cast<float>(64 + run % 8), 2}; };
  CHECK(bits_per_run(items_of<float>(9000, floats), 4) < 5.5);
}

TEST_CASE("a run may be nearly as long as the largest frame") {
  const Data plain =
      items_of<uint8_t>(40, [](size_t run) { return std::pair{run, run == 3 ? max_frame_size - 39 : 1}; });
  const Data stream = encode(plain, {.level = 0, .width = 1, .frame_size = max_frame_size});
  CHECK(stream.size() < 200);
  CHECK(first_difference(decode(stream), plain) == no_difference);
}

TEST_CASE("small numbers shrink even without runs, and a frame that would grow is stored") {
  Random random{1};
  CHECK(bits_per_run(items_of<uint32_t>(50'000, [&](size_t) { return std::pair{random.between(0, 999), 1}; }), 4) < 13);
  Data mostly_noise = random.bytes(100);
  std::fill_n(mostly_noise.begin(), 5, std::byte{0});
  for (const Data& plain : {random.bytes(5 * MiB), mostly_noise, bytes_of("aab")}) {
    const Data stream = encode(plain, {.level = 0, .width = 1});
    CHECK(first_frame(stream).header.coding == Coding::stored);
    CHECK(stream.size() <= max_encoded_size(plain.size()));
    CHECK(first_difference(decode(stream), plain) == no_difference);
  }
}

TEST_CASE("each fault of a bitpacked payload is named") {
  const auto run_number = [](size_t run) { return std::pair{run, 5 + run % 3}; };
  const OwnedFrame whole = first_frame(encode(items_of<uint8_t>(tile_runs + 40, run_number), {.level = 0, .width = 1}));
  // The table has one entry, and the first tile follows it.
  const auto with_byte_changed = [&](size_t at) {
    OwnedFrame frame = whole;
    frame.payload[at] ^= std::byte{2};
    return frame;
  };
  CHECK(contains(failure_in(with_byte_changed(0)), "tile 0 has an unknown predictor, or not the size"));
  CHECK(contains(failure_in(with_byte_changed(3)), "tile 0 has an unknown predictor, or not the size"));
  CHECK(contains(failure_in(with_byte_changed(4)), "the runs of tile 0 end at item"));
  CHECK(contains(failure_in(with_byte_changed(8)), "tile 0 has an unknown predictor"));
  CHECK(contains(failure_in(with_byte_changed(9)), "its checksum does not match"));
  OwnedFrame cut = whole;
  cut.payload.resize(cut.header.payload_size = 7);
  CHECK(contains(failure_in(cut), "the table of tiles needs 8 bytes"));
}

TEST_CASE("no change to a bitpacked frame passes its check, and every instruction set reads changed frames alike") {
  size_t whole = 0;
  for (uint64_t seed = 0; seed < 48; ++seed) {
    const OwnedFrame frame = bitpacked_frame(seed, 100 * KiB);
    Random random{seed};
    for (int trial = 0; trial < 40; ++trial) {
      INFO("seed ", seed, ", trial ", trial);
      const OwnedFrame changed = with_bytes_changed(frame, random);
      REQUIRE((changed.payload == frame.payload || !failure_in(changed).empty()));
      const OwnedFrame mended = with_check_mended(changed);
      const std::string failure = failure_in(mended);
      const Data plain = failure.empty() ? decode(stream_of(mended.view())) : Data{};
      whole += failure.empty() ? 1U : 0U;
      for_each_instruction_set([&] {
        REQUIRE(failure_in(mended) == failure);
        if (failure.empty()) REQUIRE(first_difference(decode(stream_of(mended.view())), plain) == no_difference);
      });
    }
  }
  CHECK(whole > 100);
}

}  // namespace streak::test
